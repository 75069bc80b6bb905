// Which of a run's ratios its picture shows, and in what order.
import type { Comparison, Result } from '../client/types';

/** The standard column that leads where the generator limited a rate. */
const CPU = 'cpu_us_per_req';
const PICTURED_METRICS = 2;

export const distinct = <T>(values: T[]) => [...new Set(values)];

export interface Pairing {
  row: string;
  baseline: string;
  results: Comparison[];
}

/** The comparisons by pair of rows, with those against one baseline together. */
export function pairings(comparisons: readonly Comparison[]): Pairing[] {
  return distinct(comparisons.map(({ baseline }) => baseline)).flatMap((baseline) => {
    const against = comparisons.filter((comparison) => comparison.baseline === baseline);
    return distinct(against.map(({ row }) => row)).map((row) => ({
      row,
      baseline,
      results: against.filter((comparison) => comparison.row === row),
    }));
  });
}

/** The keys of the metrics that a run leads with. */
export function leadingMetrics({ comparisons }: Result): string[] {
  const metrics = distinct(comparisons.map(({ metric }) => metric));
  const limited = comparisons.some(({ generator_bound }) => generator_bound.length > 0);
  const first = limited && metrics.includes(CPU) ? [CPU] : [];
  return distinct([...first, ...metrics]).slice(0, PICTURED_METRICS);
}

/** Each row once, against the most used of its baselines, in the leading metrics. */
export function pictured(run: Result): Comparison[] {
  const all = pairings(run.comparisons);
  const uses = ({ baseline }: Pairing) => all.filter((each) => each.baseline === baseline).length;
  const byUse = all.toSorted((a, b) => uses(b) - uses(a));
  const chosen = byUse.filter(
    (pairing) => pairing === byUse.find(({ row }) => row === pairing.row),
  );
  return leadingMetrics(run).flatMap((key) =>
    chosen.flatMap(({ results }) => results.filter(({ metric }) => metric === key)),
  );
}

/** The finding, unless a faster generator might have overturned it. */
export function shownFinding(comparison: Comparison) {
  const bound = boundOf(comparison);
  const { finding } = comparison;
  const stands =
    !bound || (bound !== 'both' && finding === (bound === 'at_least' ? 'better' : 'worse'));
  return stands ? finding : 'generator_bound';
}

/** What goes before a ratio that is only a bound. */
export function boundSign(comparison: Comparison): string {
  const bound = boundOf(comparison);
  return bound === 'at_least' ? '≥\u00a0' : bound === 'at_most' ? '≤\u00a0' : '';
}

/** Which way the true ratio lies, where the generator limited one row's rate or both. */
export function boundOf({ row, generator_bound: limited }: Comparison) {
  if (limited.length === 0) return null;
  return limited.length > 1 ? 'both' : limited[0] === row ? 'at_least' : 'at_most';
}
