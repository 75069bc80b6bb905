// The newest run of each lab among the page's widgets, so that prose can show its figures.
import type { RunState } from './run-state';

type Listener = (state: RunState) => void;

const current = new Map<string, RunState>();
const listeners = new Set<{ lab: string; listener: Listener }>();

export function setCurrentRun(state: RunState): void {
  const after = state.run;
  const before = current.get(after.lab)?.run;
  if (before && Date.parse(before.created_at) > Date.parse(after.created_at)) return;
  current.set(after.lab, state);
  // Samples arrive many times a second, and nothing in the prose shows them.
  const unchanged =
    before?.id === after.id &&
    before.status === after.status &&
    before.rows === after.rows &&
    before.environment === after.environment;
  if (unchanged) return;
  for (const { lab, listener } of listeners) if (lab === after.lab) listener(state);
}

/** Calls the listener with the current run, if any, and on every change. Returns its unsubscribe. */
export function onCurrentRun(lab: string, listener: Listener): () => void {
  const entry = { lab, listener };
  listeners.add(entry);
  const state = current.get(lab);
  if (state) listener(state);
  return () => listeners.delete(entry);
}
