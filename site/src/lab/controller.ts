// One reader's dealings with one lab: the form, starting, resuming and cancelling. No DOM here.
import { UNKNOWN, type Membership, type Standing } from '../class/membership';
import type { Api } from './api';
import { Refusal, Unreachable } from './http';
import { NOT_OFFERED, asOffered, presetParams, rebase } from './offer';
import {
  applies,
  draftOf,
  effectiveParams,
  parseDraft,
  type Draft,
  type FieldErrors,
} from './params';
import { isLive } from './run-state';
import type { Startup } from './startup';
import type { Ticket, TicketStore } from './ticket';
import type { Manifest, Params, Run } from './types';
import { NOTHING_YET, Watcher, type Watch } from './watcher';

export interface Problem {
  kind:
    | 'no_backend'
    | 'unavailable'
    | 'not_offered'
    | 'sign_in'
    | 'refused'
    | 'cancel_failed'
    | 'lost'
    | 'no_storage';
  message: string;
  retryAfterS?: number | null;
  advice?: string | null;
}

export interface LabState {
  /** False in the static HTML, where nothing would answer a click. */
  ready: boolean;
  /** No backend answered when the page loaded. Until a reader asks for a run, that is no problem. */
  readingOnly: boolean;
  /** What the backend is doing, until it can accept runs. A start that is pending waits for it. */
  startup: Startup | null;
  /** The page's, and then the course's once the backend has answered. */
  manifest: Manifest;
  standing: Standing;
  /** The run that starts once the reader has joined the class. */
  joining: { own: boolean } | null;
  draft: Draft;
  fieldErrors: FieldErrors;
  pending: 'start' | 'cancel' | null;
  problem: Problem | null;
  ticket: Ticket | null;
  watch: Watch;
}

export function restingState(manifest: Manifest, preset: string): LabState {
  return {
    ready: false,
    readingOnly: false,
    startup: null,
    manifest,
    standing: UNKNOWN,
    joining: null,
    draft: draftOf(manifest, presetParams(manifest, manifest, preset)),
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

export type LabActions = Pick<
  LabController,
  'edit' | 'choose' | 'start' | 'startOwn' | 'cancel' | 'stopJoining' | 'stopWaiting'
>;

function problemOf(error: unknown): Problem {
  if (error instanceof Unreachable) {
    return { kind: 'no_backend', message: error.message, advice: error.advice };
  }
  if (!(error instanceof Refusal)) throw error;
  const { code, message, retryAfterS } = error;
  if (code === 'unknown_lab') return { kind: 'not_offered', message: NOT_OFFERED };
  return { kind: code === 'sign_in_first' ? 'sign_in' : 'refused', message, retryAfterS };
}

export class LabController {
  #state: LabState;
  #watcher: Watcher | null = null;
  #touched = false;
  /** What the form was last filled from. Null once it shows a resumed run. */
  #preset: string | null;
  #offered = false;
  #clicks = 0;
  #unsubscribe: (() => void) | undefined;

  constructor(
    private readonly built: Manifest,
    private readonly api: Api,
    private readonly membership: Membership,
    private readonly tickets: TicketStore,
    private readonly onChange: (state: LabState) => void,
    preset: string,
  ) {
    this.#state = restingState(built, preset);
    this.#preset = preset;
  }

  /** Resumes this tab's run, if it has one. Starts nothing. */
  open(): void {
    const ticket = this.tickets.load();
    this.#set({ ready: true, ticket, standing: this.membership.standing });
    this.#unsubscribe = this.membership.subscribe((standing) => {
      const { joining } = this.#state;
      this.#set({ standing });
      if (joining && standing.info?.you) void (joining.own ? this.startOwn() : this.start());
    });
    if (ticket) this.#follow(ticket.runId);
  }

  /** Asks whether the lab can run, and for whom. */
  async inquire(): Promise<void> {
    const { ticket } = this.#state;
    const problem = await this.#learnOffer();
    // The answer to a click is newer.
    const stale = this.#state.pending !== null || this.#state.ticket?.runId !== ticket?.runId;
    if (!problem || stale) return;
    this.#set(problem.kind === 'no_backend' ? { readingOnly: true } : { problem });
  }

  close(): void {
    this.#watcher?.stop();
    this.#unsubscribe?.();
  }

  edit(name: string, text: string): void {
    this.#touched = true;
    const draft = { ...this.#state.draft, [name]: text };
    // An error stays until it is mended, but a half-typed number earns no new one.
    const { errors } = parseDraft(this.#state.manifest, draft);
    const fieldErrors = Object.fromEntries(
      Object.entries(errors).filter(([field]) => field in this.#state.fieldErrors),
    );
    this.#set({ draft, fieldErrors });
  }

  choose(preset: string): void {
    this.#touched = true;
    this.#preset = preset;
    const { manifest } = this.#state;
    const draft = draftOf(manifest, presetParams(this.built, manifest, preset));
    this.#set({ draft, fieldErrors: {} });
  }

  /** Resolves to the field at fault, if there is one. */
  async start(): Promise<string | undefined> {
    if (isBusy(this.#state)) return undefined;
    this.#touched = true;
    this.#set({ pending: 'start', joining: null, problem: null, fieldErrors: {} });
    // The course's values may differ from the page's. Any problem recurs in the request below.
    const click = ++this.#clicks;
    if (!this.#offered || this.#state.startup) await this.#learnOffer();
    if (click !== this.#clicks) return undefined;
    const { params, errors } = parseDraft(this.#state.manifest, this.#state.draft);
    if (Object.keys(errors).length > 0) this.#set({ pending: null, fieldErrors: errors });
    else await this.#submit(params, false);
    return Object.keys(this.#state.fieldErrors)[0];
  }

  /** Repeats the shared run for this reader alone. If that is refused, they stay where they are. */
  async startOwn(): Promise<void> {
    const { manifest, pending, ticket, watch } = this.#state;
    if (pending || !watch.state) return;
    this.#set({ pending: 'start', joining: null, problem: null, fieldErrors: {} });
    const started = await this.#submit(effectiveParams(manifest, watch.state.run.params), true);
    if (!started || !ticket?.cancelToken) return;
    // Others want that run anyway, so a withdrawal that fails costs nobody anything.
    await this.api.cancel(ticket.runId, ticket.cancelToken).catch(problemOf);
  }

  stopJoining(): void {
    this.#set({ joining: null });
  }

  /** Takes back a click that is waiting for the backend to start. */
  stopWaiting(): void {
    if (!this.#state.startup || this.#state.pending !== 'start') return;
    this.#clicks++;
    this.#set({ pending: null });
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

  /** Resolves to what keeps the lab from running, if anything does. */
  async #learnOffer(): Promise<Problem | null> {
    try {
      const lab = (await this.api.labs()).find(({ id }) => id === this.built.id);
      if (!this.#offered) {
        this.#offered = true;
        const manifest = asOffered(this.built, lab);
        let { draft } = this.#state;
        if (this.#preset !== null) draft = rebase(this.built, manifest, this.#preset, draft);
        this.#set({ manifest, draft });
        // This only labels the form. The backend says what a run needs when one is asked for.
        this.membership.know().catch(problemOf);
      }
      if (!lab) return { kind: 'not_offered', message: NOT_OFFERED };
      if (await this.#sitOutStartup()) return await this.#learnOffer();
      return lab.available ? null : { kind: 'unavailable', message: lab.reason ?? '' };
    } catch (error) {
      const problem = problemOf(error);
      return problem.kind === 'refused' ? { ...problem, kind: 'unavailable' } : problem;
    }
  }

  /** Resolves to whether there was one, after which the backend's offer may differ. */
  async #sitOutStartup(): Promise<boolean> {
    let waited = false;
    await this.api.started((startup) => {
      waited = true;
      this.#set({ startup });
    });
    if (waited) this.#set({ startup: null });
    return waited;
  }

  /** Resolves to whether the backend took the run. */
  async #submit(params: Params, own: boolean): Promise<boolean> {
    try {
      const { run, cancelToken } = await this.api.start(this.built.id, params, own);
      this.#adopt(run, cancelToken);
      return true;
    } catch (error) {
      const problem = problemOf(error);
      const { status, code, field = null } = error instanceof Refusal ? error : {};
      // Forgets a token or a secret that has lapsed.
      if (status === 401 || status === 403) await this.membership.refresh().catch(problemOf);
      const param = field === null ? undefined : this.#state.manifest.params[field];
      if (code === 'join_first') this.#set({ pending: null, joining: { own } });
      else if (field !== null && param && !own && applies(param, this.#state.draft)) {
        this.#set({ pending: null, fieldErrors: { [field]: problem.message } });
      } else this.#set({ pending: null, problem });
      return false;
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
      this.#preset = null;
      change.draft = draftOf(this.built, run.params);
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
