import { useState } from 'preact/hooks';
import { describeFailure } from '../lab/failure';

/** Runs one request at a time, and keeps what went wrong with the last. */
export function useAction(afterwards?: () => void) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);

  async function act(request: () => Promise<unknown>): Promise<void> {
    if (busy) return;
    setBusy(true);
    setFailure(null);
    try {
      await request();
    } catch (error) {
      setFailure(describeFailure(error));
    } finally {
      setBusy(false);
      afterwards?.();
    }
  }

  return { act, busy, failure };
}
