import { useEffect, useRef, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import { isLive } from '../lab/run-state';
import { INITIAL_WATCH } from '../lab/watcher';
import { watchRun } from '../lab/watching';
import { useAction } from '../class/use-action';

/** Sends an exercise's code, and follows its run. Until then, it follows `lastRun`. */
export function useCheck({ api }: Connection, exercise: string, lastRun: string | null) {
  const [started, setStarted] = useState<{ id: string; cancelToken: string }>();
  const [watch, setWatch] = useState(INITIAL_WATCH);
  const { act, failure } = useAction();
  // A second click can come before the first is drawn.
  const isSending = useRef(false);
  const id = started?.id ?? lastRun;
  useEffect(() => (id ? watchRun(api, id, setWatch) : setWatch(INITIAL_WATCH)), [id]);

  const run = watch.lost === null && watch.state?.run.id === id ? watch.state?.run : undefined;
  const inProgress = id !== null && watch.lost === null && (!run || isLive(run));
  async function send(source: string, race: boolean): Promise<void> {
    if (inProgress || isSending.current) return;
    isSending.current = true;
    await act(async () => {
      const { run, cancelToken } = await api.check(exercise, source, race);
      setWatch(INITIAL_WATCH);
      setStarted({ id: run.id, cancelToken });
    });
    isSending.current = false;
  }
  const cancel = () => id && act(() => api.cancel(id, started?.cancelToken));
  return { send, cancel, run, watch, inProgress, failure };
}
