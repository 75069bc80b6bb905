import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Draft } from '../client/types';
import { Answer } from './answer';

function loadUnsaved(key: string): Draft | null {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? 'null') as Draft | null;
  } catch {
    return null;
  }
}

function keepUnsaved(key: string, { isSaved, draft }: Answer): void {
  try {
    if (isSaved) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(draft));
  } catch {
    // Leaving the page still asks first.
  }
}

/** An answer whose unsaved text outlasts a reload, under `key`. Leaving with such text asks first. */
export function useAnswer(key: string, stored: Draft, send: (draft: Draft) => Promise<Draft>) {
  const [, redraw] = useState({});
  const answer: Answer = useMemo(
    () =>
      new Answer(stored, loadUnsaved(key), send, () => {
        keepUnsaved(key, answer);
        redraw({});
      }),
    [key],
  );
  useLayoutEffect(() => answer.hear(stored), [answer, stored.version]);
  useEffect(() => {
    const warn = (event: Event) => answer.isSaved || event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [answer]);
  return answer;
}
