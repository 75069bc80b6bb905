// Charts made of HTML and SVG alone, which a page without scripts can show.
import type { ComponentChildren } from 'preact';
import type { Plot } from '../client/types';
import { formatNumber } from '../lab/format';
import { MAX_MARKED_POINTS, formatAxisValue, type Series } from '../lab/plots';
import { axisTitle, scaleOf, type Scale } from '../lab/scales';

/** More labels than these would touch on a phone. */
const MAX_X_LABELS = 6;
const MAX_CATEGORY_LABELS = 16;
const MAX_LABELLED_BARS = 16;

interface Props {
  plot: Plot;
  /** Only points that fit the axes. */
  series: Series[];
}

function thinned<T>(labels: T[], max: number): T[] {
  return labels.filter((_, index) => index % Math.ceil(labels.length / max) === 0);
}

function Lines({ series, x, y }: { series: Series[]; x: Scale; y: Scale }) {
  return (
    <svg viewBox="0 0 100 100" preserveAspectRatio="none">
      {series.map(({ colour, dashed, points }) => {
        const places = points.map(
          (point) => `${x.at(point[0])} ${(100 - y.at(point[1])).toFixed(2)}`,
        );
        // A stroke of no length is a round dot, however the picture is stretched.
        const dots = places.map((place) => `M${place}h0`).join('');
        return (
          <g style={{ stroke: `var(${colour})` }}>
            <polyline points={places.join(' ')} stroke-dasharray={dashed ? '7 3' : undefined} />
            {points.length <= MAX_MARKED_POINTS && <path d={dots} />}
          </g>
        );
      })}
    </svg>
  );
}

function Bars({ plot, series, y, categories }: Props & { y: Scale; categories: number[] }) {
  const labelled = categories.length * series.length <= MAX_LABELLED_BARS;
  return (
    <div class="rs-bars">
      {categories.map((category) => (
        <div>
          {series.map(({ name, colour, points }) => {
            const value = points.find(([x]) => x === category)?.[1];
            if (value === undefined) return <span />;
            const text = formatAxisValue(plot.y, value);
            return (
              <span
                class="rs-bar"
                title={`${name}: ${text}`}
                style={{ height: `${y.at(value)}%`, background: `var(${colour})` }}
              >
                {labelled && <span>{text}</span>}
              </span>
            );
          })}
        </div>
      ))}
    </div>
  );
}

interface DrawingProps {
  xTitle: string;
  yTitle?: string;
  x: Scale['ticks'];
  y: Scale['ticks'];
  children: ComponentChildren;
}

/** Two axes, around what is drawn between them. */
export function Drawing({ xTitle, yTitle, x, y, children }: DrawingProps) {
  return (
    <div class="rs-drawing" aria-hidden="true">
      <span class="rs-y-title">{yTitle}</span>
      <div class="rs-field-of-view">
        {y.map(({ at, label }) => (
          <span class="rs-y-tick" data-label={label} style={{ bottom: `${at}%` }} />
        ))}
        {x.map(({ at, label }) => (
          <span class="rs-x-tick" data-label={label} style={{ left: `${at}%` }} />
        ))}
        {children}
      </div>
      <span class="rs-x-title">{xTitle}</span>
    </div>
  );
}

export function SvgPlot({ plot, series }: Props) {
  const points = series.flatMap((each) => each.points);
  const xs = [...new Set(points.map(([x]) => x))].sort((a, b) => a - b);
  const x = scaleOf(plot.x, xs);
  const y = scaleOf(
    plot.y,
    points.map((point) => point[1]),
  );
  const bars = plot.kind === 'bars';
  const categories = xs.map((category, index) => ({
    at: (100 * (index + 0.5)) / xs.length,
    label: formatNumber(category),
  }));
  const xTicks = bars ? thinned(categories, MAX_CATEGORY_LABELS) : thinned(x.ticks, MAX_X_LABELS);
  return (
    <Drawing xTitle={axisTitle(plot.x)} yTitle={axisTitle(plot.y)} x={xTicks} y={y.ticks}>
      {bars ? (
        <Bars plot={plot} series={series} y={y} categories={xs} />
      ) : (
        <Lines series={series} x={x} y={y} />
      )}
    </Drawing>
  );
}
