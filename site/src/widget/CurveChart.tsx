import type { Column } from '../client/types';
import { boundSign, shownFinding } from '../lab/comparisons';
import { ratioScale, valueScale, type Curve } from '../lab/curves';
import { formatInterval, formatNumber, formatRatio } from '../lab/format';
import { EQUIVALENT } from './Forest';
import { RowName, colourVariable } from './parts';
import { Drawing } from './SvgPlot';

interface Props {
  curve: Curve;
  column: Column;
  /** The varied parameter's, and all its values. */
  label: string;
  values: number[];
  names: string[];
}

/** One ratio against the varied parameter, with its 95% interval as a band. */
export function CurveChart({ curve, column, label, values, names }: Props) {
  const { row, baseline, metric } = curve;
  const [x, y] = [valueScale(values), ratioScale(curve)];
  const line = (part: 'ratio' | 'low' | 'high') =>
    curve.at.map(({ value, comparison }) => `${x.at(value)},${100 - y.at(comparison[part])}`);
  const [bottom, top] = [y.at(EQUIVALENT[0]), y.at(EQUIVALENT[1])];
  const points = curve.at.map(({ value, comparison }) => {
    const ratio = `${boundSign(comparison)}${formatRatio(comparison.ratio)}×`;
    const words = `${formatNumber(value)}: ${ratio} (${formatInterval(comparison)})`;
    return { value, comparison, words };
  });
  const colour = `var(${colourVariable(names, row)})`;
  return (
    <figure class="rs-curve" data-row={row} data-baseline={baseline} data-metric={metric}>
      <figcaption>
        <RowName names={names} name={row} /> <span class="rs-muted">vs {baseline}:</span>{' '}
        {column.label}
      </figcaption>
      <div
        class="rs-chart"
        role="img"
        data-kind="lines"
        aria-label={`${label} ${points.map(({ words }) => words).join('; ')}`}
      >
        <Drawing xTitle={x.isLog ? `${label}, log scale` : label} x={x.ticks} y={y.ticks}>
          <svg viewBox="0 0 100 100" preserveAspectRatio="none">
            <rect class="rs-equivalent" x="0" width="100" y={100 - top} height={top - bottom} />
            <polyline class="rs-parity" points={`0,${100 - y.at(1)} 100,${100 - y.at(1)}`} />
            <polygon points={[...line('high'), ...line('low').reverse()].join(' ')} fill={colour} />
            <polyline points={line('ratio').join(' ')} style={{ stroke: colour }} />
          </svg>
          {points.map(({ value, comparison, words }) => (
            <i
              data-verdict={shownFinding(comparison)}
              title={words}
              style={{ left: `${x.at(value)}%`, bottom: `${y.at(comparison.ratio)}%` }}
            />
          ))}
        </Drawing>
      </div>
    </figure>
  );
}
