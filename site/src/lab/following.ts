// The reader's live runs, wherever they were started. No DOM here.
import type { Api } from '../client/api';
import { hear } from '../client/tabs';
import { describeFailure } from './failure';
import { isLive } from './run-state';
import { saveVerdicts } from './verdicts';
import { INITIAL_WATCH, type WatchState } from './watcher';
import { watchRun } from './watching';

/** More live runs than this are left to My runs. */
const NEWEST = 10;

export interface Followed {
  id: string;
  watch: WatchState;
  cancelling: boolean;
  /** The run goes on for others. */
  withdrawn: boolean;
  failure: string | null;
}

/** Follows each live run of the reader's, and saves its verdicts when it ends. */
export class Following {
  readonly #runs = new Map<string, Followed>();
  readonly #stops = new Map<string, () => void>();
  readonly #stopHearing: (() => void)[];

  constructor(
    private readonly api: Api,
    private readonly onChange: (runs: Followed[]) => void,
  ) {
    this.#stopHearing = [
      hear('asked', (id) => (id === null ? void this.refresh() : this.#follow(id))),
      hear('withdrew', (id) => this.#change(id, { withdrawn: true, cancelling: false })),
    ];
  }

  /** Finds the runs that began or ended while this page was not looking. */
  async refresh(): Promise<void> {
    try {
      for (const run of (await this.api.mine({ limit: NEWEST })).runs) {
        saveVerdicts(run);
        if (isLive(run) && !run.withdrawn && !this.#runs.has(run.id)) this.#follow(run.id);
        if (isLive(run) && run.withdrawn) this.#change(run.id, { withdrawn: true });
      }
    } catch (error) {
      // A page that is only being read has no place to say so, and the next one asks again.
      describeFailure(error);
    }
  }

  async cancel(id: string): Promise<void> {
    if (this.#runs.get(id)?.cancelling !== false) return;
    this.#change(id, { cancelling: true, failure: null });
    try {
      await this.api.cancel(id);
    } catch (error) {
      this.#change(id, { cancelling: false, failure: describeFailure(error) });
    }
  }

  dismiss(id: string): void {
    this.#runs.delete(id);
    this.#stops.get(id)?.();
    this.#stops.delete(id);
    this.onChange([...this.#runs.values()]);
  }

  close(): void {
    for (const stop of [...this.#stopHearing, ...this.#stops.values()]) stop();
  }

  #follow(id: string): void {
    const fresh = { cancelling: false, withdrawn: false, failure: null };
    if (this.#runs.has(id)) return this.#change(id, fresh);
    for (const { id: other, watch, withdrawn } of [...this.#runs.values()]) {
      if (withdrawn || (watch.state && !isLive(watch.state.run))) this.dismiss(other);
    }
    this.#runs.set(id, { id, watch: INITIAL_WATCH, ...fresh });
    const stop = watchRun(this.api, id, (watch) => {
      if (watch.state) saveVerdicts(watch.state.run);
      if (watch.lost === null) this.#change(id, { watch });
      else this.dismiss(id);
    });
    this.#stops.set(id, stop);
  }

  #change(id: string, change: Partial<Followed>): void {
    const run = this.#runs.get(id);
    if (!run) return;
    this.#runs.set(id, { ...run, ...change });
    this.onChange([...this.#runs.values()]);
  }
}
