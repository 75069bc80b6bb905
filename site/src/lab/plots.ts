// The arithmetic behind the charts.
import type { Axis, Comparison, LiveChart, Plot, Point, Sample } from '../client/types';
import { formatNumber } from './format';

/** A stretch of the x axis that the chart shades and labels. */
export interface Band {
  from: number;
  to: number;
  label: string;
}

export interface Series {
  name: string;
  /** Names a CSS variable. */
  colour: string;
  dashed: boolean;
  shown: boolean;
  points: Point[];
}

/** A line of more points than these is drawn without dots. */
export const MAX_MARKED_POINTS = 16;

export const PHASE_WORDS: Record<Sample['phase'], string> = {
  warmup: 'warm-up, not counted',
  measure: 'measuring',
  sweep: 'sweeping the load',
};

export function timeline(chart: LiveChart, samples: readonly Sample[]): Plot {
  const series = new Map<string, Point[]>();
  for (const sample of samples) {
    const value = sample[chart.key];
    if (typeof value !== 'number') continue;
    if (!series.has(sample.name)) series.set(sample.name, []);
    series.get(sample.name)?.push([sample.t_s, value]);
  }
  return {
    id: 'timeline',
    title: `${chart.label}, over the run`,
    kind: 'lines',
    x: { label: 'Seconds since the start', scale: 'linear' },
    y: { label: chart.label, scale: 'linear' },
    series: [...series].map(([name, points]) => ({ name, points })),
  };
}

/** Each run of samples outside the measured phase. A band ends halfway to the next sample. */
export function phaseBands(samples: readonly Sample[]): Band[] {
  const bands: Band[] = [];
  let from = 0;
  samples.forEach((sample, index) => {
    const next = samples[index + 1];
    if (next?.phase === sample.phase) return;
    const to = next ? (sample.t_s + next.t_s) / 2 : sample.t_s;
    if (sample.phase !== 'measure') bands.push({ from, to, label: PHASE_WORDS[sample.phase] });
    from = to;
  });
  return bands;
}

/** A percentile axis counts nines: 90 is at 1, 99 at 2, 99.9 at 3. */
export function toAxis(axis: Axis, value: number): number {
  return axis.scale === 'percentile' ? -Math.log10(1 - value / 100) : value;
}

export function formatPercentile(percentile: number): string {
  return `p${Number(percentile.toFixed(5))}`;
}

export function ninesLabel(nines: number): string {
  return formatPercentile(100 * (1 - 10 ** -nines));
}

export function formatAxisValue(axis: Axis, value: number): string {
  if (axis.scale === 'percentile') return formatPercentile(value);
  return formatNumber(value, Math.abs(value) >= 100 ? 0 : null);
}

/** Whether an axis has a place for the value: a log has none for 0, nor percentiles for 100. */
export function fits(axis: Axis, value: number): boolean {
  if (!Number.isFinite(value)) return false;
  if (axis.scale === 'log') return value > 0;
  return axis.scale === 'linear' || (value >= 0 && value < 100);
}

const FOREST_SPANS = [1.25, 1.5, 2];

/**
 * A forest plot runs from 1/span to span. It stops at twofold, because one tenfold ratio would
 * squeeze every close contest onto the centre line, unless most ratios lie beyond that.
 */
export function forestSpan(comparisons: readonly Comparison[]): number {
  const reaches = comparisons.map(({ low, high }) => Math.max(high, 1 / low));
  const widest = Math.max(1, ...reaches.filter(Number.isFinite));
  const usual = Math.max(...FOREST_SPANS);
  if (reaches.filter((reach) => reach > usual).length > reaches.length / 2) {
    return 10 ** Math.ceil(Math.log10(Math.max(usual, widest)));
  }
  return FOREST_SPANS.find((span) => span >= widest) ?? usual;
}

/** From 0 to 100 on a log scale, so that half and double lie equally far from the centre. */
export function forestPosition(ratio: number, span: number): number {
  const offset = ratio > 0 ? Math.log(ratio) / Math.log(span) : -1;
  return 50 + 50 * Math.max(-1, Math.min(1, offset));
}
