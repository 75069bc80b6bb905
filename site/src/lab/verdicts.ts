// The latest verdict of this browser's own runs on each claim, for every page of the site.
import type { Claim, Run } from '../client/types';
import { isRunId, storageKey } from '../client/urls';
import { VERDICT_WORDS } from './format';

export interface OwnVerdict extends Claim {
  runId: string;
  endedAt: string;
}

/** A fallback for this page, where the browser refuses storage. */
const unsaved = new Map<string, string>();
const changes = new EventTarget();

const keyOf = (lab: string, claim: string) => storageKey(`claims/${lab}/${claim}`);

function read(key: string): OwnVerdict | null {
  try {
    const own = JSON.parse(unsaved.get(key) ?? localStorage.getItem(key) ?? '') as OwnVerdict;
    const whole = own.verdict in VERDICT_WORDS && isRunId(own.runId) && Date.parse(own.endedAt);
    return whole ? own : null;
  } catch {
    return null;
  }
}

/** The saved verdict on a claim. One saved before the claim was reworded does not count. */
export function ownVerdict(lab: string, claim: Pick<Claim, 'id' | 'text'>): OwnVerdict | null {
  const own = read(keyOf(lab, claim.id));
  return own?.text === claim.text ? own : null;
}

export function saveVerdicts(run: Pick<Run, 'id' | 'lab' | 'status' | 'ended_at' | 'claims'>) {
  const { id: runId, lab, status, ended_at: endedAt, claims } = run;
  if (status !== 'succeeded' || !endedAt) return;
  for (const claim of claims) {
    const key = keyOf(lab, claim.id);
    // A tab that is refreshed shows its old run again.
    if (Date.parse(read(key)?.endedAt ?? '') >= Date.parse(endedAt)) continue;
    const json = JSON.stringify({ ...claim, runId, endedAt } satisfies OwnVerdict);
    try {
      localStorage.setItem(key, json);
    } catch {
      unsaved.set(key, json);
    }
    changes.dispatchEvent(new Event('change'));
  }
}

/** Listens to this page, to other tabs, and for a return to a page that the browser had frozen. */
export function onVerdicts(listener: () => void, signal: AbortSignal): void {
  changes.addEventListener('change', listener, { signal });
  for (const type of ['storage', 'pageshow']) addEventListener(type, listener, { signal });
  listener();
}
