// A live run's progress, and the cause of a cancel, in a few words.
import type { Run } from '../client/types';
import { formatDuration, formatNumber } from './format';
import { PHASE_WORDS } from './plots';
import type { RunState } from './run-state';

export const PAUSED = 'The instructor has paused the queue.';

/** `waitS` is what is left of the wait by now. */
export function describeProgress(state: RunState, waitS: number | null): string {
  const { run, queue, samples, estimateS, waiting } = state;
  if (waiting) return waiting;
  if (run.status === 'queued') {
    if (!queue) return 'Asking for a slot';
    if (queue.paused) return `Position ${queue.position}. ${PAUSED}`;
    const place = `Position ${queue.position} in the queue`;
    if (queue.estimate_s === 0) return place;
    const leftS = waitS ?? queue.estimate_s;
    return leftS > 0 ? `${place}, about ${formatDuration(leftS)} to wait` : `${place}, due soon`;
  }
  const last = samples.at(-1);
  if (!last) return run.chart ? 'Starting the container' : '';
  const left = estimateS ? ` · about ${formatDuration(estimateS * (1 - last.progress))} left` : '';
  const at = typeof last.vary_value === 'number' ? `at ${formatNumber(last.vary_value)}: ` : '';
  return `${Math.round(last.progress * 100)}% · ${at}${PHASE_WORDS[last.phase]}${left}`;
}

/** Null for a run that its own readers ended. */
export function whoCancelled({ cancelled_by: by }: Pick<Run, 'cancelled_by'>): string | null {
  if (by === 'instructor') return 'The instructor cancelled this run.';
  return by === 'removal' ? 'The student who asked for it was removed from the class.' : null;
}
