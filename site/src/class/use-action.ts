import { useRef, useState } from 'preact/hooks';
import { describeFailure } from '../lab/failure';

/** Runs requests in the order asked for, and keeps what went wrong until all is quiet again. */
export function useAction(afterwards?: () => void) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);
  const line = useRef({ last: Promise.resolve(), length: 0 }).current;

  async function run(request: () => Promise<unknown>): Promise<void> {
    try {
      await request();
    } catch (error) {
      setFailure(describeFailure(error));
    } finally {
      setBusy(--line.length > 0);
      afterwards?.();
    }
  }

  function act(request: () => Promise<unknown>): Promise<void> {
    if (line.length++ === 0) setFailure(null);
    setBusy(true);
    const next = () => run(request);
    return (line.last = line.last.then(next, next));
  }

  return { act, busy, failure };
}
