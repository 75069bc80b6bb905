// Lets prose anywhere on a page show figures from the newest run that the page's widgets hold.
import type { RunState } from './run-state';

type Listener = (state: RunState) => void;

const held = new Map<string, RunState>();
const listeners = new Set<{ lab: string; listener: Listener }>();

export function holdRun(state: RunState): void {
  const after = state.run;
  const before = held.get(after.lab)?.run;
  if (before && Date.parse(before.created_at) > Date.parse(after.created_at)) return;
  held.set(after.lab, state);
  // Samples arrive many times a second, and nothing in the prose shows them.
  const unchanged =
    before?.id === after.id &&
    before.status === after.status &&
    before.rows === after.rows &&
    before.environment === after.environment;
  if (unchanged) return;
  for (const { lab, listener } of listeners) if (lab === after.lab) listener(state);
}

/** Calls the listener with the run now held, if any, and on every change. Returns what stops it. */
export function onHeldRun(lab: string, listener: Listener): () => void {
  const entry = { lab, listener };
  listeners.add(entry);
  const state = held.get(lab);
  if (state) listener(state);
  return () => listeners.delete(entry);
}
