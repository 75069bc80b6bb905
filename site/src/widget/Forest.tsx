import type { Comparison } from '../client/types';
import { boundSign, shownFinding } from '../lab/comparisons';
import { formatInterval, formatRatio, type Interval } from '../lab/format';
import { forestPosition } from '../lab/plots';
import { Verdict } from './parts';

export const EQUIVALENT: Band = [0.95, 1.05];

type Band = [from: number, to: number];

interface Props {
  interval: Interval;
  /** The scale runs from 1/span to span. */
  span: number;
  /** Colours the mark. */
  verdict: string;
  /** A stretch to shade. By default, the ratios that count as equivalent. */
  band?: Band;
}

/** One line of a forest plot: the ratio as a dot on its interval, about a rule at 1. */
export function Forest({ interval: { ratio, low, high }, span, verdict, band }: Props) {
  const at = (value: number) => forestPosition(value, span);
  const from = ([left, right]: Band) => ({ left: `${at(left)}%`, right: `${100 - at(right)}%` });
  const beyond = ratio > span ? 'right' : ratio < 1 / span ? 'left' : undefined;
  return (
    <div class="rs-forest" data-verdict={verdict} aria-hidden="true">
      <span class="rs-forest-band" style={from(band ?? EQUIVALENT)} />
      <span class="rs-interval" style={from([low, high])} />
      <span class="rs-estimate" data-beyond={beyond} style={{ left: `${at(ratio)}%` }} />
    </div>
  );
}

export function RatioFigures({ interval, sign = '' }: { interval: Interval; sign?: string }) {
  return (
    <span class="rs-ratio">
      <strong>
        {sign}
        {formatRatio(interval.ratio)}×
      </strong>{' '}
      <span class="rs-muted">
        <span class="sr-only">95% interval </span>
        {formatInterval(interval)}
      </span>
    </span>
  );
}

/** A comparison's picture, figures and finding. */
export function ComparisonLine({ comparison, span }: { comparison: Comparison; span: number }) {
  const finding = shownFinding(comparison);
  return (
    <>
      <Forest interval={comparison} span={span} verdict={finding} />
      <RatioFigures interval={comparison} sign={boundSign(comparison)} />{' '}
      <Verdict verdict={finding} />
    </>
  );
}
