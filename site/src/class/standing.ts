// Words for coursework, for the student's page and the instructor's alike.
import type { Standing } from '../client/types';

export function standingWords({ state, points }: Standing, of: number): string {
  if (state === 'marked') return `${points} of ${of}`;
  return { none: 'Not done', draft: 'Draft', to_mark: 'Handed in' }[state];
}

/** In the reader's own zone, which it names. */
export function formatDue(time: string): string {
  return new Date(time).toLocaleString(undefined, {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    year: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    timeZoneName: 'short',
  });
}
