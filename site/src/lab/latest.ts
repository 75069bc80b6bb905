// The latest successful run of a lab, which a waiting reader and the projector show.
import type { Params } from '../client/types';

/** Where to ask for the last run that succeeded with these parameters. */
export function latestPath(lab: string, params: Params): string {
  const query = Object.entries(params).map(([name, value]) => [name, String(value)]);
  return `/labs/${encodeURIComponent(lab)}/latest?${new URLSearchParams(query)}`;
}

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function formatAge(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  if (!unit || !size) return 'less than a minute ago';
  return new Intl.RelativeTimeFormat('en').format(-Math.floor(seconds / size), unit);
}
