import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../client/api';
import type { Params, Run } from '../client/types';
import { isLive } from '../lab/run-state';
import { INITIAL_WATCH } from '../lab/watcher';
import { watchRun } from '../lab/watching';
import { useAction } from './use-action';

/** Starts a run of the instructor's, which has priority, and follows it. */
export function useDemo(api: Api) {
  const [started, setStarted] = useState<Run>();
  const [watch, setWatch] = useState(INITIAL_WATCH);
  const { act, busy, failure } = useAction();

  useEffect(() => started && watchRun(api, started.id, setWatch, started), [started]);

  const run = watch.lost === null ? watch.state?.run : undefined;
  const inProgress = busy || (run !== undefined && isLive(run));
  async function start(lab: string, params: Params): Promise<void> {
    if (!inProgress) await act(async () => setStarted((await api.start(lab, params)).run));
  }
  return { start, inProgress, watch, failure: failure ?? watch.lost };
}
