import type { Api } from '../client/api';
import { ApiError, UnreachableError } from '../client/http';
import type { Run } from '../client/types';
import { initialState, isLive, withEvents, withSnapshot, type RunState } from './run-state';

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** The browser often shares cores with the lab, so drawing every sample would move the numbers. */
const SAMPLE_PERIOD_MS = 333;

/** What a `Watcher` knows: the run, and the state of the connection to it. */
export interface WatchState {
  /** Null until the backend has first answered. */
  state: RunState | null;
  reconnecting: boolean;
  /** The stream does not get through, so the events are polled. */
  polling?: boolean;
  /** While reconnecting to a backend on another origin, what may be wrong. */
  advice?: string | null;
  /** When a queued run is expected to start, by this browser's clock. */
  startsAtMs?: number;
  /** Why watching stopped for good, such as an unknown id. */
  lost: string | null;
}

export const INITIAL_WATCH: WatchState = { state: null, reconnecting: false, lost: null };

function isTemporary(error: unknown): boolean {
  if (error instanceof ApiError) return error.status >= 500 || error.status === 429;
  return error instanceof UnreachableError;
}

/** Follows one run to its end, through dropped connections and restarts of the backend. */
export class Watcher {
  readonly #stop = new AbortController();
  #watch = INITIAL_WATCH;
  #retryMs = FIRST_RETRY_MS;
  #throttle: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly api: Api,
    private readonly id: string,
    private readonly onChange: (watch: WatchState) => void,
  ) {}

  /** Resolves once the run has ended or is lost. `known` saves the first request. */
  async follow(known?: Run): Promise<void> {
    while (!this.#stop.signal.aborted) {
      try {
        await this.#connect(known ?? (await this.api.run(this.id)));
        return;
      } catch (error) {
        if (!isTemporary(error)) {
          const lost = error instanceof Error ? error.message : String(error);
          this.#publish({ reconnecting: false, lost });
          return;
        }
        this.#publish({
          reconnecting: true,
          advice: error instanceof UnreachableError ? error.advice : null,
        });
      }
      known = undefined;
      await new Promise((resolve) => setTimeout(resolve, this.#retryMs));
      this.#retryMs = Math.min(this.#retryMs * 2, MAX_RETRY_MS);
    }
  }

  stop(): void {
    this.#stop.abort();
  }

  async #connect(snapshot: Run): Promise<void> {
    // An ended run is shown once, whole, rather than replayed before the reader's eyes.
    const live = isLive(snapshot);
    let state = this.#merged(snapshot);
    this.#watch = { ...this.#watch, state };
    // The first events may be old, so the snapshot knows the wait better than they do.
    let knowsWait = snapshot.wait_s !== null;
    this.#expectStart(snapshot.wait_s ?? 0);
    if (live) this.#publish({});

    const { signal } = this.#stop;
    for await (const events of this.api.events(this.id, state.lastEventId, signal, live)) {
      const place = events.findLast((each) => each.event === 'queued');
      if (place && !knowsWait) this.#expectStart(place.data.estimate_s);
      knowsWait &&= events.length === 0;
      if (events.length > 0) this.#retryMs = FIRST_RETRY_MS;
      const ended = events.some(({ event }) => event === 'end');
      // No event carries the environment. If this request fails, `end` stays unseen and comes again.
      const final = ended && live ? await this.api.run(this.id) : null;
      state = withEvents(this.#watch.state ?? state, events);
      if (final) state = withSnapshot(state, final);
      this.#watch = { ...this.#watch, state, reconnecting: false, polling: this.api.isPolling() };
      const onlySamples = events.length > 0 && events.every(({ event }) => event === 'sample');
      if (live && onlySamples) this.#publishSamples();
      else if (live || ended) this.#publish({});
      if (ended) return;
    }
    throw new UnreachableError('The stream closed before the run ended.');
  }

  #expectStart(waitS: number): void {
    this.#watch = { ...this.#watch, startsAtMs: Date.now() + 1000 * waitS };
  }

  #merged(run: Run): RunState {
    return this.#watch.state ? withSnapshot(this.#watch.state, run) : initialState(run);
  }

  /** Publishes at once, and then at most once a period for as long as samples keep coming. */
  #publishSamples(): void {
    if (this.#throttle !== undefined) return;
    this.#publish({});
    const published = this.#watch.state;
    this.#throttle = setTimeout(() => {
      this.#throttle = undefined;
      const { state } = this.#watch;
      if (state && state !== published && isLive(state.run)) this.#publishSamples();
    }, SAMPLE_PERIOD_MS);
  }

  #publish(change: Partial<WatchState>): void {
    this.#watch = { ...this.#watch, ...change };
    if (!this.#stop.signal.aborted) this.onChange(this.#watch);
  }
}
