// The HTTP client, and its two errors: no backend answered, or it refused the request.
import { apiRoot } from './urls';

const REQUEST_TIMEOUT_MS = 20_000;
const DIAGNOSIS_TIMEOUT_MS = 5000;

/** Nothing answered, or what answered was not the backend (a static host's 404 page, say). */
export class UnreachableError extends Error {
  /** What to try, where the backend is on another origin. */
  advice: string | null = null;
}

/** The backend answered with an error. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly field: string | null = null,
    readonly retryAfterS: number | null = null,
    readonly code: string | null = null,
    readonly runId: string | null = null,
  ) {
    super(message);
  }
}

export interface Call {
  /** Makes the request a POST. */
  body?: object | undefined;
  bearer?: string | null;
  reader?: string | null;
}

export interface Http {
  send(path: string, init: RequestInit): Promise<Response>;
  /** As `send`, with a timeout. */
  call(path: string, call?: Call): Promise<Response>;
  json<T>(path: string, call?: Call): Promise<T>;
}

async function failureOf(response: Response): Promise<Error> {
  const body = (await response.json().catch(() => null)) as {
    error?: { code?: string; message?: unknown; field?: string | null; run_id?: string };
  } | null;
  if (typeof body?.error?.message !== 'string') {
    return new UnreachableError(`The server answered with status ${response.status}.`);
  }
  const { message, field, code, run_id: runId } = body.error;
  const retryAfterS = Number(response.headers.get('Retry-After')) || null;
  return new ApiError(message, response.status, field, retryAfterS, code, runId);
}

/**
 * A browser reports a refused origin exactly as it reports a dead host. A request whose answer the
 * page does not ask to read tells them apart.
 */
async function diagnose(backend: string): Promise<string> {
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
export function createHttp(backend?: string): Http {
  async function send(path: string, init: RequestInit): Promise<Response> {
    const response = await fetch(apiRoot(backend) + path, { cache: 'no-store', ...init }).catch(
      async (cause: unknown) => {
        const error = new UnreachableError('Nothing answered.', { cause });
        if (backend && !init.signal?.aborted) error.advice = await diagnose(backend);
        throw error;
      },
    );
    if (!response.ok) throw await failureOf(response);
    return response;
  }

  function call(path: string, { body, bearer, reader }: Call = {}): Promise<Response> {
    return send(path, {
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      headers: {
        ...(body && { 'Content-Type': 'application/json' }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...(reader && { 'Ringside-Reader': reader }),
      },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
  }

  async function json<T>(path: string, options?: Call): Promise<T> {
    const response = await call(path, options);
    return (await response.json().catch((cause: unknown) => {
      throw new UnreachableError('The answer was not JSON.', { cause });
    })) as T;
  }

  return { send, call, json };
}
