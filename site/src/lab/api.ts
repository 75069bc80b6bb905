import { bearer, heldRole } from '../class/credentials';
import { createEvents } from './events';
import { Unreachable, type Http } from './http';
import type { Manifest, Params, Run, RunEvent } from './types';

/** A lab with the course's presets and bounds, and whether this host can run it. */
export interface OfferedLab extends Partial<Pick<Manifest, 'params' | 'presets'>> {
  id: string;
  available: boolean;
  reason: string | null;
}

export interface Api {
  /** Remembers the first answer. */
  labs(): Promise<OfferedLab[]>;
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

  async function askLabs(): Promise<OfferedLab[]> {
    const answer = await http.json<{ labs?: unknown } | null>('/labs').catch((error: unknown) => {
      labs = undefined;
      throw error;
    });
    if (!Array.isArray(answer?.labs)) throw new Unreachable('This host serves only the pages.');
    return answer.labs as OfferedLab[];
  }

  return {
    labs: () => (labs ??= askLabs()),
    async start(lab, params, fresh = false) {
      const priority = heldRole() === 'instructor';
      const body = { lab, params, ...(fresh && { fresh }), ...(priority && { priority }) };
      // The token is split off here, so that nothing which shows or exports a run can hold it.
      const { cancel_token: cancelToken, ...run } = await http.json<Run & { cancel_token: string }>(
        '/runs',
        { body, bearer: bearer() },
      );
      return { run, cancelToken };
    },
    run: (id) => http.json(`/runs/${id}`),
    // With no bearer, so that even the instructor withdraws only themselves.
    cancel: (id, token) => http.json(`/runs/${id}/cancel`, { body: { cancel_token: token } }),
    ...createEvents(http),
  };
}
