// The backend's routes for labs and runs.
import { bearer, currentRole, loadCredential, readerKey } from './credentials';
import { createEvents } from './events';
import { UnreachableError, type Http } from './http';
import { noteCourse } from './known-course';
import { awaitStartup } from './startup';
import { tell } from './tabs';
import type {
  AcceptedRun,
  CancelledRun,
  Lab,
  Labs,
  Params,
  Progress,
  Run,
  RunEvent,
  RunList,
  RunSource,
  Variation,
} from './types';

/** A lab with the course's presets and bounds, and whether this host can run it. */
export type OfferedLab = Pick<Lab, 'id' | 'available' | 'reason'> &
  Partial<Pick<Lab, 'params' | 'presets' | 'absent_presets' | 'absent_rows'>>;

export interface Api {
  /** The labs on offer. The answer is cached, and fetched again when start-up ends. */
  labs(): Promise<OfferedLab[]>;
  /** After `labs`: resolves once the backend has started, and until then reports its progress. */
  started(report: (startup: Progress) => void): Promise<void>;
  /** A `fresh` run is not joined to an identical one. The instructor's runs have priority. */
  start(
    lab: string,
    params: Params,
    options?: { fresh?: boolean; vary?: Variation | null },
  ): Promise<{ run: Run; cancelToken: string }>;
  /** Sends an exercise's code, to be checked and perhaps raced. */
  check(exercise: string, source: string, race: boolean): ReturnType<Api['start']>;
  /** The code of such a run, and what it printed. */
  source(id: string): Promise<RunSource>;
  run(id: string): Promise<Run>;
  /** The reader's own runs, newest first. */
  mine(page?: { limit?: number; before?: string }): Promise<RunList>;
  /** Withdraws the reader, from whichever tabs they asked. Resolves to whether the run is ending. */
  cancel(id: string, cancelToken?: string): Promise<boolean>;
  /** Yields the events after `afterId` in batches. An empty one shows that the stream is open. */
  events(
    id: string,
    afterId: number,
    signal: AbortSignal,
    live?: boolean,
  ): AsyncIterable<RunEvent[]>;
  /** Whether `events` has found that streams do not get through. */
  isPolling(): boolean;
}

/** Never the instructor's secret, with which a cancel would end the run for everyone. */
function asReader() {
  return { bearer: loadCredential('student'), reader: loadCredential('reader') };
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
    noteCourse({ labs: answer.labs.map(({ id }) => id) });
    if (answer.startup && !starting) follow(answer.startup);
    return answer.labs;
  }

  async function submit(path: string, body: object): ReturnType<Api['start']> {
    const call = { body, bearer: bearer(), reader: readerKey() };
    // The token is split off here, so that nothing which shows or exports a run can hold it.
    const { cancel_token: cancelToken, ...run } = await http
      .json<AcceptedRun>(path, call)
      .catch((error: unknown) => {
        if (error instanceof UnreachableError) tell('asked', null);
        throw error;
      });
    // After the caller has begun to watch it, which saves the others a request.
    setTimeout(() => tell('asked', run.id));
    return { run, cancelToken };
  }

  return {
    labs: () => (labs ??= fetchLabs()),
    async started(report) {
      if (!starting) return;
      listeners.add(report);
      report(starting.latest);
      await starting.over;
    },
    async start(lab, params, { fresh, vary } = {}) {
      const priority = currentRole() === 'instructor';
      const body = {
        lab,
        params,
        ...(vary && { vary: { param: vary.param, values: vary.values } }),
        ...(fresh && { fresh }),
        ...(priority && { priority }),
      };
      return submit('/runs', body);
    },
    check: (exercise, source, race) => submit(`/exercises/${exercise}/runs`, { source, race }),
    source: (id) => http.json(`/runs/${id}/source`, { bearer: bearer() }),
    run: (id) => http.json(`/runs/${id}`),
    mine(page = {}) {
      const query = Object.entries(page).map(([name, value]) => [name, String(value)]);
      return http.json(`/runs?${new URLSearchParams(query)}`, asReader());
    },
    async cancel(id, cancelToken) {
      const call = cancelToken
        ? { body: { cancel_token: cancelToken } }
        : { body: {}, ...asReader() };
      const { ending } = await http.json<CancelledRun>(`/runs/${id}/cancel`, call);
      if (!ending) tell('withdrew', id);
      return ending;
    },
    ...createEvents(http),
  };
}
