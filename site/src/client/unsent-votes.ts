// What a reader has done in the Predict boxes that the backend has not yet heard of. It is kept for
// every tab, so that neither a lost connection nor joining the class later loses a vote.
import { storageKey } from './urls';

export interface UnsentVote {
  /** Made before the answer was seen. */
  choice?: number | undefined;
  seen?: boolean | undefined;
}

/** A fallback for this page, where the browser refuses storage. */
const unsaved = new Map<string, UnsentVote>();
const keyOf = (question: string) => storageKey(`unsent-votes/${question}`);

export function unsentVote(question: string): UnsentVote {
  try {
    return unsaved.get(question) ?? JSON.parse(localStorage.getItem(keyOf(question)) ?? '{}') ?? {};
  } catch {
    return {};
  }
}

export function changeUnsentVote(question: string, change: UnsentVote): void {
  const vote = { ...unsentVote(question), ...change };
  try {
    if (vote.choice === undefined && !vote.seen) localStorage.removeItem(keyOf(question));
    else localStorage.setItem(keyOf(question), JSON.stringify(vote));
  } catch {
    unsaved.set(question, vote);
  }
}
