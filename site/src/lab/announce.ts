// What a screen reader hears. The words depend on the run's status and never on its samples, so the
// live region changes a handful of times per run.
import type { Row, Run } from '../client/types';
import { columnFor, describeVerdicts, errorTitle, formatCell, withRetry } from './format';
import type { LabState } from './lab-state';
import type { Problem } from './problem';
import { PAUSED, whoCancelled } from './progress';
import { rowName } from './rows';
import type { WatchState } from './watcher';

export const PROBLEM_TITLES: Record<Problem['kind'], string> = {
  no_backend: 'No backend is answering',
  unavailable: 'This lab cannot run here',
  not_offered: 'This lab is not part of the course',
  sign_in: 'Sign in to run labs',
  refused: 'The run was refused',
  busy: 'A run is under way here',
  bad_link: 'Part of this link was not used',
  cancel_failed: 'The run was not cancelled',
  lost: 'Your last run cannot be shown',
  no_storage: 'A refresh will not resume this run',
};

export const WITHDRAWN =
  'You have withdrawn from this shared run. It goes on for as long as another reader wants it.';

export const NOT_READY = 'The labs are not ready yet';
export const WILL_START = 'Your run will start as soon as they are.';

function describeRows(run: Run): string {
  const nameOf = (row: Row) => rowName(row, run.columns);
  if (!run.chart) return `Rows: ${run.rows.map(nameOf).join(', ')}.`;
  const column = columnFor(run.columns, run.chart.key);
  const rows = run.rows.map((row) => {
    if (row.unavailable) return `${nameOf(row)} unavailable`;
    const value = row[column.key];
    return `${nameOf(row)} ${value == null ? 'not measured' : formatCell(value, column)}`;
  });
  return `${run.chart.label}: ${rows.join('; ')}.`;
}

function describeResult(run: Run): string {
  return [
    `Run finished. ${run.headline ?? describeRows(run)}`,
    run.claims.length > 0 && `Claims: ${describeVerdicts(run.claims)}.`,
    run.warnings.length > 0 && `Warnings: ${run.warnings.length}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function announceWatch({ state, reconnecting, lost }: WatchState): string {
  if (lost !== null) return lost;
  if (reconnecting) return 'The backend is not answering. Reconnecting.';
  if (!state) return '';
  const { run, queue } = state;
  switch (run.status) {
    case 'queued':
      if (state.waiting) return state.waiting;
      if (!queue) return 'Starting the run.';
      return `Queued at position ${queue.position}.${queue.paused ? ` ${PAUSED}` : ''}`;
    case 'running':
      return state.waiting ?? 'Running.';
    case 'succeeded':
      return describeResult(run);
    case 'cancelled':
      return whoCancelled(run) ?? 'Run cancelled.';
    case 'failed':
      return run.error ? `${errorTitle(run.error)}. ${run.error.message}` : 'Run failed.';
  }
}

export function announceLab(state: LabState): string {
  const { pending, problem, saved, watch, fieldErrors } = state;
  const status = watch.state?.run.status;
  if (pending === 'start' && state.startup) return `${NOT_READY}. ${WILL_START}`;
  if (pending) return pending === 'start' ? 'Starting the run.' : 'Cancelling the run.';
  if (state.joining) return 'Join the class to run this lab.';
  const aboutTheLab = problem?.kind === 'unavailable' || problem?.kind === 'not_offered';
  if (problem && problem.kind !== 'no_storage' && !(status && aboutTheLab)) {
    const { kind, advice, message, retryAfterS } = problem;
    return `${PROBLEM_TITLES[kind]}. ${advice ?? withRetry(message, retryAfterS)}`;
  }
  if (Object.keys(fieldErrors).length > 0) return 'Check the parameters.';
  if (saved?.withdrawn && (status === 'queued' || status === 'running')) return WITHDRAWN;
  return saved?.cancelToken && !status && !watch.reconnecting
    ? 'Starting the run.'
    : announceWatch(watch);
}
