import type { Question } from './question';

/** A question's votes by option. The backend does not know the options, so others are dropped. */
export function tally({ options }: Pick<Question, 'options'>, counts: readonly number[] = []) {
  const votes = options.map((text, index) => ({ text, count: counts[index] ?? 0 }));
  const total = votes.reduce((sum, { count }) => sum + count, 0);
  const bars = votes.map((vote) => ({ ...vote, percent: total && (100 * vote.count) / total }));
  return { total, bars };
}
