// Lets prose anywhere on a page show figures from the run that the page's widget holds.
import type { RunState } from './run-state';

type Listener = (state: RunState | null) => void;

const held = new Map<string, RunState | null>();
const listeners = new Set<{ lab: string; listener: Listener }>();

export function holdRun(lab: string, state: RunState | null): void {
  // Samples arrive many times a second, and nothing in the prose shows them.
  const before = held.get(lab)?.run;
  const after = state?.run;
  held.set(lab, state);
  const unchanged =
    before?.id === after?.id &&
    before?.status === after?.status &&
    before?.rows === after?.rows &&
    before?.environment === after?.environment;
  if (unchanged) return;
  for (const entry of listeners) if (entry.lab === lab) entry.listener(state);
}

/** Calls the listener at once and on every change. Returns the function that stops it. */
export function onHeldRun(lab: string, listener: Listener): () => void {
  const entry = { lab, listener };
  listeners.add(entry);
  listener(held.get(lab) ?? null);
  return () => listeners.delete(entry);
}
