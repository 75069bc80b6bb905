import { useEffect, useState } from 'preact/hooks';
import { describeFailure } from '../lab/failure';

export interface Polled<T> {
  /** The last answer. It outlives a failure, which `failure` then describes. */
  value: T | undefined;
  failure: string | null;
  /** Asks again now, and drops any answer that is on its way. */
  refresh(): void;
}

/** Asks at once and then every period, while the tab is in view. A new `key` forgets the value. */
export function usePolled<T>(ask: () => Promise<T>, periodMs: number, key = ''): Polled<T> {
  const [known, setKnown] = useState<{ key: string; value?: T; failure?: string }>({ key });
  const [round, setRound] = useState(0);
  const refresh = () => setRound((count) => count + 1);

  useEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function poll() {
      const change = await ask().then(
        (value) => ({ value }),
        (error: unknown) => ({ failure: describeFailure(error) }),
      );
      if (stop.signal.aborted) return;
      setKnown((last) => ({ key, value: last.key === key ? last.value : undefined, ...change }));
      if (!document.hidden) timer = setTimeout(poll, periodMs);
    }
    void poll();
    document.addEventListener('visibilitychange', () => document.hidden || refresh(), {
      signal: stop.signal,
    });
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, round, periodMs]);

  const current = known.key === key ? known : undefined;
  return { value: current?.value, failure: current?.failure ?? null, refresh };
}
