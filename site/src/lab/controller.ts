// One reader's dealings with one lab: the form, starting, resuming and cancelling. No DOM here.
import { Refusal, Unreachable, type Api } from './api';
import { applies, draftOf, parseDraft, type Draft, type FieldErrors } from './params';
import { isLive } from './run-state';
import type { Ticket, TicketStore } from './ticket';
import type { Manifest, Params, Run } from './types';
import { NOTHING_YET, Watcher, type Watch } from './watcher';

export interface Problem {
  kind: 'no_backend' | 'unavailable' | 'refused' | 'cancel_failed' | 'lost' | 'no_storage';
  message: string;
  retryAfterS?: number | null;
  advice?: string | null;
}

export interface LabState {
  /** False in the static HTML, where nothing would answer a click. */
  ready: boolean;
  /** No backend answered when the page loaded. Until a reader asks for a run, that is no problem. */
  readingOnly: boolean;
  draft: Draft;
  fieldErrors: FieldErrors;
  pending: 'start' | 'cancel' | null;
  problem: Problem | null;
  ticket: Ticket | null;
  watch: Watch;
}

export function restingState(manifest: Manifest, params: Params = {}): LabState {
  return {
    ready: false,
    readingOnly: false,
    draft: draftOf(manifest, params),
    fieldErrors: {},
    pending: null,
    problem: null,
    ticket: null,
    watch: NOTHING_YET,
  };
}

export function isBusy({ pending, ticket }: LabState): boolean {
  return pending !== null || Boolean(ticket?.cancelToken);
}

export type LabActions = Pick<LabController, 'edit' | 'choose' | 'start' | 'cancel'>;

function problemOf(error: unknown): Problem {
  if (error instanceof Unreachable) {
    return { kind: 'no_backend', message: error.message, advice: error.advice };
  }
  if (!(error instanceof Refusal)) throw error;
  return { kind: 'refused', message: error.message, retryAfterS: error.retryAfterS };
}

export class LabController {
  #state: LabState;
  #watcher: Watcher | null = null;
  #touched = false;

  constructor(
    private readonly manifest: Manifest,
    private readonly api: Api,
    private readonly tickets: TicketStore,
    private readonly onChange: (state: LabState) => void,
    params: Params = {},
  ) {
    this.#state = restingState(manifest, params);
  }

  /** Resumes this tab's run, if it has one. Starts nothing. */
  open(): void {
    const ticket = this.tickets.load();
    this.#set({ ready: true, ticket });
    if (ticket) this.#follow(ticket.runId);
  }

  /** Asks whether the lab can run. */
  async inquire(): Promise<void> {
    const { ticket } = this.#state;
    const problem = await this.#availability();
    // The answer to a click is newer.
    const stale = this.#state.pending !== null || this.#state.ticket?.runId !== ticket?.runId;
    if (!problem || stale) return;
    this.#set(problem.kind === 'no_backend' ? { readingOnly: true } : { problem });
  }

  close(): void {
    this.#watcher?.stop();
  }

  edit(name: string, text: string): void {
    this.#touched = true;
    const draft = { ...this.#state.draft, [name]: text };
    // An error stays until it is mended, but a half-typed number earns no new one.
    const { errors } = parseDraft(this.manifest, draft);
    const fieldErrors = Object.fromEntries(
      Object.entries(errors).filter(([field]) => field in this.#state.fieldErrors),
    );
    this.#set({ draft, fieldErrors });
  }

  choose(params: Params): void {
    this.#touched = true;
    this.#set({ draft: draftOf(this.manifest, params), fieldErrors: {} });
  }

  /** Resolves to the field at fault, if there is one. */
  async start(): Promise<string | undefined> {
    if (isBusy(this.#state)) return undefined;
    this.#touched = true;
    const { params, errors } = parseDraft(this.manifest, this.#state.draft);
    const [invalid] = Object.keys(errors);
    if (invalid) {
      this.#set({ fieldErrors: errors });
      return invalid;
    }
    this.#set({ pending: 'start', problem: null, fieldErrors: {} });
    try {
      const { run, cancelToken } = await this.api.start(this.manifest.id, params);
      this.#adopt(run, cancelToken);
      return undefined;
    } catch (error) {
      const field = error instanceof Refusal ? error.field : null;
      const param = field === null ? undefined : this.manifest.params[field];
      const problem = problemOf(error);
      if (field !== null && param && applies(param, this.#state.draft)) {
        this.#set({ pending: null, fieldErrors: { [field]: problem.message } });
        return field;
      }
      this.#set({ pending: null, problem });
      return undefined;
    }
  }

  async cancel(): Promise<void> {
    const { ticket, pending } = this.#state;
    if (!ticket?.cancelToken || pending) return;
    this.#set({ pending: 'cancel', problem: null });
    const stillWaiting = () => this.#state.ticket?.cancelToken === ticket.cancelToken;
    try {
      const run = await this.api.cancel(ticket.runId, ticket.cancelToken);
      if (!stillWaiting()) return;
      // A run of one's own is now ending, and its stream will say when.
      if (!isLive(run) || !run.shared) return;
      this.#watcher?.learn(run);
      this.#keep({ ...ticket, cancelToken: null, withdrawn: true }, { pending: null });
    } catch (error) {
      const { message } = problemOf(error);
      if (stillWaiting()) this.#set({ pending: null, problem: { kind: 'cancel_failed', message } });
    }
  }

  async #availability(): Promise<Problem | null> {
    try {
      const lab = (await this.api.labs()).find(({ id }) => id === this.manifest.id);
      if (lab?.available) return null;
      return { kind: 'unavailable', message: lab?.reason ?? 'The backend does not offer it.' };
    } catch (error) {
      const problem = problemOf(error);
      return problem.kind === 'refused' ? { ...problem, kind: 'unavailable' } : problem;
    }
  }

  #adopt(run: Run, cancelToken: string): void {
    this.#watcher?.stop();
    const last = this.#state.watch.state?.run;
    const previousId = last?.status === 'succeeded' ? last.id : this.#state.ticket?.previousId;
    this.#keep(
      { runId: run.id, cancelToken, withdrawn: false, previousId: previousId ?? null },
      { pending: null, watch: NOTHING_YET },
    );
    this.#follow(run.id, run);
  }

  #follow(id: string, known?: Run): void {
    this.#watcher = new Watcher(this.api, id, (watch) => this.#watched(watch));
    void this.#watcher.follow(known);
  }

  #watched(watch: Watch): void {
    const { ticket, problem } = this.#state;
    const pending = this.#state.pending === 'start' ? 'start' : null;
    if (watch.lost !== null) {
      const lost: Problem = { kind: 'lost', message: watch.lost };
      this.#keep(null, { watch: NOTHING_YET, pending, problem: lost });
      return;
    }
    const run = watch.state?.run;
    const change: Partial<LabState> = run ? { watch, readingOnly: false } : { watch };
    if (run && !this.#touched) {
      // After a refresh, the form shows what the resumed run was asked.
      this.#touched = true;
      change.draft = draftOf(this.manifest, run.params);
    }
    if (run && !isLive(run) && ticket?.cancelToken) {
      if (problem?.kind === 'cancel_failed') change.problem = null;
      this.#keep({ ...ticket, cancelToken: null }, { ...change, pending });
    } else {
      this.#set(change);
    }
  }

  #keep(ticket: Ticket | null, change: Partial<LabState>): void {
    if (!this.tickets.save(ticket) && ticket) {
      const message = 'This browser blocks storage. Keep the permanent link to find the run again.';
      change.problem = { kind: 'no_storage', message };
    }
    this.#set({ ...change, ticket });
  }

  #set(change: Partial<LabState>): void {
    this.#state = { ...this.#state, ...change };
    this.onChange(this.#state);
  }
}
