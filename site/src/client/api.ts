// The backend's routes for labs and runs.
import { bearer, currentRole } from './credentials';
import { createEvents } from './events';
import { UnreachableError, type Http } from './http';
import { awaitStartup } from './startup';
import type { AcceptedRun, Lab, Labs, Params, Progress, Run, RunEvent } from './types';

/** A lab with the course's presets and bounds, and whether this host can run it. */
export type OfferedLab = Pick<Lab, 'id' | 'available' | 'reason'> &
  Partial<Pick<Lab, 'params' | 'presets'>>;

export interface Api {
  /** The labs on offer. The answer is cached, and fetched again when start-up ends. */
  labs(): Promise<OfferedLab[]>;
  /** After `labs`: resolves once the backend has started, and until then reports its progress. */
  started(report: (startup: Progress) => void): Promise<void>;
  /** A `fresh` run is not joined to an identical one. The instructor's runs have priority. */
  start(lab: string, params: Params, fresh?: boolean): Promise<{ run: Run; cancelToken: string }>;
  run(id: string): Promise<Run>;
  cancel(id: string, cancelToken: string): Promise<Run>;
  /** Yields the events after `afterId` in batches. An empty one shows that the stream is open. */
  events(id: string, afterId: number, signal: AbortSignal): AsyncIterable<RunEvent[]>;
  /** Whether `events` has found that streams do not get through. */
  isPolling(): boolean;
}

export function createApi(http: Http): Api {
  let labs: Promise<OfferedLab[]> | undefined;
  let starting: { latest: Progress; over: Promise<void> } | undefined;
  const listeners = new Set<(startup: Progress) => void>();

  /** One poll serves every lab on the page. */
  function follow(latest: Progress): void {
    const over = awaitStartup(http, (startup) => {
      if (starting) starting.latest = startup;
      for (const listener of listeners) listener(startup);
    }).finally(() => {
      labs = starting = undefined;
      listeners.clear();
    });
    starting = { latest, over };
  }

  async function fetchLabs(): Promise<OfferedLab[]> {
    const answer = await http.json<Labs | null>('/labs').catch((error: unknown) => {
      labs = undefined;
      throw error;
    });
    if (!Array.isArray(answer?.labs))
      throw new UnreachableError('This host serves only the pages.');
    if (answer.startup && !starting) follow(answer.startup);
    return answer.labs;
  }

  return {
    labs: () => (labs ??= fetchLabs()),
    async started(report) {
      if (!starting) return;
      listeners.add(report);
      report(starting.latest);
      await starting.over;
    },
    async start(lab, params, fresh = false) {
      const priority = currentRole() === 'instructor';
      const body = { lab, params, ...(fresh && { fresh }), ...(priority && { priority }) };
      // The token is split off here, so that nothing which shows or exports a run can hold it.
      const { cancel_token: cancelToken, ...run } = await http.json<AcceptedRun>('/runs', {
        body,
        bearer: bearer(),
      });
      return { run, cancelToken };
    },
    run: (id) => http.json(`/runs/${id}`),
    // With no bearer, so that even the instructor withdraws only themselves.
    cancel: (id, token) => http.json(`/runs/${id}/cancel`, { body: { cancel_token: token } }),
    ...createEvents(http),
  };
}
