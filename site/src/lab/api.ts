import { createParser } from 'eventsource-parser';
import type { Params, Run, RunEvent } from './types';
import { apiRoot } from './urls';

const REQUEST_TIMEOUT_MS = 20_000;
const DIAGNOSIS_TIMEOUT_MS = 5000;
/** Keep-alives arrive well within this, so a longer silence is a dead connection. */
const STREAM_SILENCE_MS = 45_000;

/** Nothing answered, or what answered was not the backend (a static host's 404 page, say). */
export class Unreachable extends Error {
  /** What to try, where the backend is on another origin. */
  advice: string | null = null;
}

/** The backend answered, and said no. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly field: string | null = null,
    readonly retryAfterS: number | null = null,
  ) {
    super(message);
  }
}

export interface Availability {
  id: string;
  available: boolean;
  reason: string | null;
}

export interface Api {
  /** Asks once, and remembers the answer. */
  labs(): Promise<Availability[]>;
  start(lab: string, params: Params): Promise<{ run: Run; cancelToken: string }>;
  run(id: string): Promise<Run>;
  cancel(id: string, cancelToken: string): Promise<Run>;
  /** Yields the events after `afterId` in batches. An empty one shows that the stream is open. */
  events(id: string, afterId: number, signal: AbortSignal): AsyncIterable<RunEvent[]>;
}

async function failureOf(response: Response): Promise<Error> {
  const body = (await response.json().catch(() => null)) as {
    error?: { message?: unknown; field?: string | null };
  } | null;
  if (typeof body?.error?.message !== 'string') {
    return new Unreachable(`The server answered with status ${response.status}.`);
  }
  const retryAfterS = Number(response.headers.get('Retry-After')) || null;
  return new Refusal(body.error.message, response.status, body.error.field, retryAfterS);
}

/**
 * A browser reports a refused origin exactly as it reports a dead host. A request whose answer the
 * page does not ask to read tells them apart.
 */
async function adviceOn(backend: string): Promise<string> {
  const signal = AbortSignal.timeout(DIAGNOSIS_TIMEOUT_MS);
  try {
    await fetch(`${apiRoot(backend)}/health`, { mode: 'no-cors', cache: 'no-store', signal });
    return `The server at ${backend} is up, but does not let this site use it. Its operator can add ${location.origin} to RINGSIDE_ALLOWED_ORIGINS.`;
  } catch {
    const mixed = location.protocol === 'https:' && backend.startsWith('http:');
    const hint = mixed ? ' A browser may also refuse it for not being on HTTPS.' : '';
    return `This site runs its labs at ${backend}, which cannot be reached. Its operator can start it, or correct RINGSIDE_API_URL.${hint}`;
  }
}

/** `backend` is the address of one on another origin. */
export function createApi(backend?: string): Api {
  let labs: Promise<Availability[]> | undefined;

  async function send(path: string, init: RequestInit): Promise<Response> {
    const response = await fetch(apiRoot(backend) + path, { cache: 'no-store', ...init }).catch(
      async (cause: unknown) => {
        const error = new Unreachable('Nothing answered.', { cause });
        if (backend && !init.signal?.aborted) error.advice = await adviceOn(backend);
        throw error;
      },
    );
    if (!response.ok) throw await failureOf(response);
    return response;
  }

  async function json<T>(path: string, body?: object): Promise<T> {
    const response = await send(path, {
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      ...(body && {
        method: 'POST',
        headers: { 'Content-Type': 'application/json' },
        body: JSON.stringify(body),
      }),
    });
    return (await response.json().catch((cause: unknown) => {
      throw new Unreachable('The answer was not JSON.', { cause });
    })) as T;
  }

  // EventSource cannot resume from an id of our choosing, gives up on a proxy's 502 and hides
  // keep-alives, so the stream is read with fetch.
  async function* events(id: string, afterId: number, signal: AbortSignal) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    signal.addEventListener('abort', hangUp);
    let watchdog = setTimeout(hangUp, STREAM_SILENCE_MS);
    try {
      const response = await send(`/runs/${id}/events`, {
        signal: connection.signal,
        headers: afterId > 0 ? { 'Last-Event-ID': String(afterId) } : {},
      });
      if (!response.body) throw new Unreachable('The stream was empty.');
      const batch: RunEvent[] = [];
      const parser = createParser({
        onEvent: ({ id, event, data }) =>
          batch.push({ id: Number(id), type: event, data: JSON.parse(data) } as RunEvent),
      });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      yield [];
      for (;;) {
        const chunk = await reader.read().catch((cause: unknown) => {
          throw new Unreachable('The connection dropped.', { cause });
        });
        if (chunk.done) return;
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, STREAM_SILENCE_MS);
        parser.feed(chunk.value);
        yield batch.splice(0);
      }
    } finally {
      clearTimeout(watchdog);
      signal.removeEventListener('abort', hangUp);
      hangUp();
    }
  }

  async function askLabs(): Promise<Availability[]> {
    const answer = await json<{ labs?: unknown } | null>('/labs');
    if (!Array.isArray(answer?.labs)) throw new Unreachable('This host serves only the pages.');
    return answer.labs as Availability[];
  }

  return {
    labs: () => (labs ??= askLabs()),
    async start(lab, params) {
      // The token is split off here, so that nothing which shows or exports a run can hold it.
      const { cancel_token: cancelToken, ...run } = await json<Run & { cancel_token: string }>(
        '/runs',
        { lab, params },
      );
      return { run, cancelToken };
    },
    run: (id) => json(`/runs/${id}`),
    cancel: (id, cancelToken) => json(`/runs/${id}/cancel`, { cancel_token: cancelToken }),
    events,
  };
}
