// A varied run's ratios, each along the values of the parameter.
import type { Comparison, Manifest, Result, Run, Vary, VaryPoint } from '../client/types';
import { pictured } from './comparisons';
import { formatNumber, formatRatio } from './format';
import type { Scale } from './scales';
import { comparisonRules } from './vary';

/** With values further apart than this, an even scale would crowd the low ones. */
const LOG_FROM_SPREAD = 8;
const LEAST_SPAN = 1.15;
const RATIO_TICKS = [1.1, 1.25, 1.5, 2, 3, 5, 10, 20, 50, 100, 1000, 10_000];
/** As a percentage of the axis. */
const LEAST_TICK_GAP = { x: 16, y: 13 };

export interface Curve {
  row: string;
  baseline: string;
  metric: string;
  /** Only the values at which it was measured. */
  at: { value: number; comparison: Comparison }[];
}

const keyOf = ({ row, baseline, metric }: Omit<Curve, 'at'>) =>
  JSON.stringify([row, baseline, metric]);

/** One value's result, in the shape of a run's. */
export function resultAt(run: Run, vary: Vary, point: VaryPoint): Result {
  return { ...run, ...point, params: { ...run.params, [vary.param]: point.value }, warnings: [] };
}

/** Every curve: first those that the headline is about, and then the rest. */
export function curvesOf(run: Run, vary: Vary, manifest: Manifest | undefined) {
  const curves = new Map<string, Curve>();
  for (const { value, comparisons } of vary.points) {
    for (const comparison of comparisons) {
      const { row, baseline, metric } = comparison;
      const curve = curves.get(keyOf(comparison)) ?? { row, baseline, metric, at: [] };
      curves.set(keyOf(comparison), { ...curve, at: [...curve.at, { value, comparison }] });
    }
  }
  const ruled = (manifest ? comparisonRules(manifest) : []).flatMap(
    ({ rows, baseline, metric, cost }) =>
      rows.flatMap((row) =>
        [metric, cost ?? metric].map((metric) => keyOf({ row, baseline, metric })),
      ),
  );
  const comparisons = vary.points.flatMap((point) => point.comparisons);
  const keys = ruled.some((key) => curves.has(key))
    ? ruled
    : pictured({ ...run, comparisons }).map(keyOf);
  const leading = [...new Set(keys)].flatMap((key) => curves.get(key) ?? []);
  return { leading, others: [...curves.values()].filter((curve) => !leading.includes(curve)) };
}

/** Of ticks in order of importance, each that has room beside those before it. */
function spaced(ticks: Scale['ticks'], gap: number): Scale['ticks'] {
  return ticks.reduce<Scale['ticks']>(
    (kept, tick) =>
      kept.every(({ at }) => Math.abs(at - tick.at) >= gap) ? [...kept, tick] : kept,
    [],
  );
}

/** Ticks stand at the values that were measured. */
export function valueScale(values: number[]): Scale & { isLog: boolean } {
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const isLog = min > 0 && max / min > LOG_FROM_SPREAD;
  const warp = isLog ? Math.log : Number;
  const at = (value: number) => (100 * (warp(value) - warp(min))) / (warp(max) - warp(min));
  const ticks = [min, max, ...values].map((value) => ({
    at: at(value),
    label: formatNumber(value),
  }));
  return { at, isLog, ticks: spaced(ticks, LEAST_TICK_GAP.x) };
}

/** A log scale that holds 1 and every interval, so that half and double look alike. */
export function ratioScale({ at: points }: Curve): Scale {
  const ends = points.flatMap(({ comparison: { ratio, low, high } }) => [ratio, low, high]);
  const placed = ends.filter((end) => end > 0);
  const min = Math.log(Math.min(1 / LEAST_SPAN, ...placed));
  const max = Math.log(Math.max(LEAST_SPAN, ...placed));
  const at = (ratio: number) => (ratio > 0 ? (100 * (Math.log(ratio) - min)) / (max - min) : 0);
  const ticks = [1, ...RATIO_TICKS.toReversed().flatMap((tick) => [tick, 1 / tick])]
    .map((ratio) => ({ at: at(ratio), label: `${Number(formatRatio(ratio).replace(',', ''))}×` }))
    .filter((tick) => tick.at >= 0 && tick.at <= 100);
  return { at, ticks: spaced(ticks, LEAST_TICK_GAP.y) };
}
