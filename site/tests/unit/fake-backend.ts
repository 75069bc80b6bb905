// A backend in memory, in place of `fetch`. A test says what happens to each run, and when.
import type { OfferedLab } from '../../src/client/api';
import type { ClassInfo, Params, Progress, Run, RunEvent } from '../../src/client/types';
import { SUMMARY, aRun } from './runs';

interface Stream {
  runId: string;
  body: ReadableStreamDefaultController<Uint8Array>;
}

interface Post {
  path: string;
  body: Record<string, unknown>;
  bearer: string | null;
}

export function refusal(status: number, code: string, field?: string, retryAfterS?: number) {
  const error = { code, message: `Refused: ${code}.`, field };
  const headers: HeadersInit = retryAfterS ? { 'Retry-After': String(retryAfterS) } : {};
  return Response.json({ error }, { status, headers });
}

export class FakeBackend {
  labs: OfferedLab[] = [{ id: 'a-lab', available: true, reason: null }];
  startup: Progress | null = null;
  classInfo: ClassInfo = {
    mode: 'open',
    title: null,
    description: '',
    public_url: null,
    paused: false,
    you: null,
  };
  readonly runs = new Map<string, Run>();
  /** The shared runs that the reader has left. */
  readonly withdrawn = new Set<string>();
  readonly posts: Post[] = [];
  /** The `Last-Event-ID` of each stream that was opened. */
  readonly resumedAfter: number[] = [];
  readonly streams = new Set<Stream>();
  readonly #events = new Map<string, RunEvent[]>();
  readonly #overrides = new Map<string, () => Promise<Response | undefined> | Response>();
  #up = true;

  /** Intercepts the next request for a path. If `answer` gives none, the usual one follows. */
  once(path: string, answer: () => Promise<Response | undefined> | Response): void {
    this.#overrides.set(path, answer);
  }

  /** Drops every stream, and answers nothing until `goUp`. */
  goDown(): void {
    this.#up = false;
    for (const { body } of this.streams) body.error(new TypeError('Connection reset'));
    this.streams.clear();
  }

  goUp(): void {
    this.#up = true;
  }

  /** Stores an event, applies `change` to the run, and streams the event. */
  emit(runId: string, event: Omit<RunEvent, 'id'>, change: Partial<Run> = {}): void {
    const events = this.#events.get(runId) ?? [];
    const numbered = { ...event, id: events.length + 1 } as RunEvent;
    this.#events.set(runId, [...events, numbered]);
    this.runs.set(runId, aRun({ ...this.runs.get(runId), ...change }));
    for (const stream of this.streams) if (stream.runId === runId) send(stream, numbered);
  }

  begin(runId: string): void {
    this.emit(runId, { event: 'started', data: { estimate_s: 5 } }, { status: 'running' });
  }

  sample(runId: string, t_s: number): void {
    this.emit(runId, { event: 'sample', data: { name: 'a', t_s, progress: 0, phase: 'measure' } });
  }

  share(runId: string): void {
    this.emit(runId, { event: 'shared', data: {} }, { shared: true });
  }

  end(runId: string, status: 'succeeded' | 'failed' | 'cancelled', error: Run['error'] = null) {
    if (status === 'succeeded') this.emit(runId, { event: 'summary', data: SUMMARY }, SUMMARY);
    const change = { status, error, environment: { kernel: '6.1' } };
    this.emit(runId, { event: 'end', data: { status, error } }, change);
  }

  readonly fetch = async (url: string, init: RequestInit): Promise<Response> => {
    if (!this.#up) throw new TypeError('Failed to fetch');
    const path = url.replace('/api/v1', '');
    const headers = new Headers(init.headers);
    const body = JSON.parse(String(init.body ?? '{}')) as Post['body'];
    const bearer = headers.get('Authorization')?.replace('Bearer ', '') ?? null;
    if (init.method === 'POST') this.posts.push({ path, body, bearer });
    const override = this.#overrides.get(path);
    this.#overrides.delete(path);
    const answer = await override?.();
    if (answer) return answer;

    if (path === '/labs') return Response.json({ labs: this.labs, startup: this.startup });
    if (path === '/startup') return Response.json({ startup: this.startup });
    if (path === '/class') return Response.json(this.classInfo);
    if (path === '/runs') return this.#create(body.params as Params);
    if (path.startsWith('/runs?')) {
      const runs = [...this.runs.values()].reverse();
      const listed = runs.map((run) => ({ ...run, withdrawn: this.withdrawn.has(run.id) }));
      return Response.json({ runs: listed, next: null });
    }
    const [, , id = '', action, after] = path.split(/\/|\?after=/);
    const run = this.runs.get(id);
    if (!run) return refusal(404, 'unknown_run');
    if (action === 'cancel' && run.shared) this.withdrawn.add(id);
    if (action === 'cancel') return Response.json({ ...run, ending: !run.shared });
    if (action === 'poll')
      return Response.json({ events: this.#events.get(id)?.slice(Number(after)) });
    if (action !== 'events') return Response.json(run);
    return this.#stream(id, Number(headers.get('Last-Event-ID')), init.signal);
  };

  #create(params: Params): Response {
    const id = `run-${this.runs.size + 1}`;
    this.emit(id, { event: 'queued', data: { position: 1, estimate_s: 0 } }, { id, params });
    return Response.json({ ...this.runs.get(id), cancel_token: `token-${id}` }, { status: 202 });
  }

  #stream(runId: string, afterId: number, signal: RequestInit['signal']): Response {
    this.resumedAfter.push(afterId);
    const start = (body: Stream['body']) => {
      const stream = { runId, body };
      this.streams.add(stream);
      signal?.addEventListener('abort', () => {
        this.streams.delete(stream);
        body.error(signal.reason);
      });
      body.enqueue(new TextEncoder().encode(': open\n\n'));
      for (const event of this.#events.get(runId)?.slice(afterId) ?? []) send(stream, event);
    };
    return new Response(new ReadableStream({ start }));
  }
}

function send({ body }: Stream, { id, event, data }: RunEvent): void {
  const text = `id: ${id}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
  body.enqueue(new TextEncoder().encode(text));
}
