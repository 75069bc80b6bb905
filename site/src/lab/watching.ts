// One `Watcher` for each run on a page, however many of the page's parts show that run.
import type { Api } from '../client/api';
import type { Run } from '../client/types';
import { Watcher, type WatchState } from './watcher';

type Listener = (watch: WatchState) => void;

interface Shared {
  watcher: Watcher;
  listeners: Set<Listener>;
  latest?: WatchState;
}

const pages = new WeakMap<Api, Map<string, Shared>>();

/** Follows a run until the returned function is called. `known` may save the first request. */
export function watchRun(api: Api, id: string, listener: Listener, known?: Run): () => void {
  const runs = pages.get(api) ?? new Map<string, Shared>();
  pages.set(api, runs);
  const existing = runs.get(id);
  const shared: Shared = existing ?? {
    listeners: new Set(),
    watcher: new Watcher(api, id, (watch) => {
      shared.latest = watch;
      for (const each of [...shared.listeners]) each(watch);
    }),
  };
  runs.set(id, shared);
  shared.listeners.add(listener);
  if (!existing) void shared.watcher.follow(known);
  else if (shared.latest) listener(shared.latest);
  return () => {
    if (!shared.listeners.delete(listener) || shared.listeners.size > 0) return;
    shared.watcher.stop();
    runs.delete(id);
  };
}
