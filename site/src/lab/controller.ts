// The state of one lab's widget, and the controller that changes it. No DOM here.
import type { Api } from '../client/api';
import { ApiError, UnreachableError } from '../client/http';
import { UNKNOWN_SESSION, type Session, type SessionState } from '../client/session';
import type { Manifest, Params, Progress, Run } from '../client/types';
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
import type { SavedRun, SavedRunStore } from './saved-run';
import { INITIAL_WATCH, Watcher, type WatchState } from './watcher';

/** Why a run cannot be started, cancelled or resumed. The widget shows it as a notice. */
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
  noBackend: boolean;
  /** What the backend is doing, until it can accept runs. A start that is pending waits for it. */
  startup: Progress | null;
  /** The manifest built into the page, and then the course's once the backend has answered. */
  manifest: Manifest;
  sessionState: SessionState;
  /** The run that starts once the reader has joined the class. */
  joining: { own: boolean } | null;
  draft: Draft;
  fieldErrors: FieldErrors;
  pending: 'start' | 'cancel' | null;
  problem: Problem | null;
  saved: SavedRun | null;
  watch: WatchState;
}

export function initialLabState(manifest: Manifest, preset: string): LabState {
  return {
    ready: false,
    noBackend: false,
    startup: null,
    manifest,
    sessionState: UNKNOWN_SESSION,
    joining: null,
    draft: draftOf(manifest, presetParams(manifest, manifest, preset)),
    fieldErrors: {},
    pending: null,
    problem: null,
    saved: null,
    watch: INITIAL_WATCH,
  };
}

export function isBusy({ pending, saved }: LabState): boolean {
  return pending !== null || Boolean(saved?.cancelToken);
}

export type LabActions = Pick<
  LabController,
  | 'edit'
  | 'choosePreset'
  | 'start'
  | 'startWith'
  | 'startOwn'
  | 'cancel'
  | 'stopJoining'
  | 'stopWaiting'
>;

function problemOf(error: unknown): Problem {
  if (error instanceof UnreachableError) {
    return { kind: 'no_backend', message: error.message, advice: error.advice };
  }
  if (!(error instanceof ApiError)) throw error;
  const { code, message, retryAfterS } = error;
  if (code === 'unknown_lab') return { kind: 'not_offered', message: NOT_OFFERED };
  return { kind: code === 'sign_in_first' ? 'sign_in' : 'refused', message, retryAfterS };
}

/**
 * The run controller: it keeps one lab's form, and starts, watches, resumes and cancels the
 * reader's run. It passes each new state to `onChange`.
 *
 * A tab has one live run of a lab at most, so a second click does nothing. A click waits if the
 * backend is still starting, or if the reader must first join the class.
 */
export class LabController {
  #state: LabState;
  #watcher: Watcher | null = null;
  /** Whether the reader has used the form, after which a resumed run must not overwrite it. */
  #touched = false;
  /** What the form was last filled from. Null once it shows a resumed run. */
  #preset: string | null;
  #offered = false;
  /** Goes up at each click and `stopWaiting`, so that a waiting click knows it is out of date. */
  #clicks = 0;
  #unsubscribe: (() => void) | undefined;

  constructor(
    private readonly built: Manifest,
    private readonly api: Api,
    private readonly session: Session,
    private readonly store: SavedRunStore,
    private readonly onChange: (state: LabState) => void,
    preset: string,
  ) {
    this.#state = initialLabState(built, preset);
    this.#preset = preset;
  }

  /** Resumes this tab's run, if it has one. Starts nothing. */
  open(): void {
    const saved = this.store.load();
    this.#set({ ready: true, saved, sessionState: this.session.state });
    this.#unsubscribe = this.session.subscribe((sessionState) => {
      const { joining } = this.#state;
      this.#set({ sessionState });
      if (joining && sessionState.info?.you) void (joining.own ? this.startOwn() : this.start());
    });
    if (saved) this.#follow(saved.runId);
  }

  /** Asks the backend whether the lab can run, and who the reader is. */
  async checkAvailability(): Promise<void> {
    const { saved } = this.#state;
    const problem = await this.#loadOffer();
    // If the reader has clicked since, the answer to that click is newer than this one.
    const stale = this.#state.pending !== null || this.#state.saved?.runId !== saved?.runId;
    if (!problem || stale) return;
    this.#set(problem.kind === 'no_backend' ? { noBackend: true } : { problem });
  }

  close(): void {
    this.#watcher?.stop();
    this.#unsubscribe?.();
  }

  edit(name: string, text: string): void {
    this.#touched = true;
    const draft = { ...this.#state.draft, [name]: text };
    // An error stays until it is fixed, but a half-typed number raises no new one.
    const { errors } = parseDraft(this.#state.manifest, draft);
    const fieldErrors = Object.fromEntries(
      Object.entries(errors).filter(([field]) => field in this.#state.fieldErrors),
    );
    this.#set({ draft, fieldErrors });
  }

  choosePreset(preset: string): void {
    this.#touched = true;
    this.#preset = preset;
    const { manifest } = this.#state;
    const draft = draftOf(manifest, presetParams(this.built, manifest, preset));
    this.#set({ draft, fieldErrors: {} });
  }

  /** Validates the form and starts a run. Resolves to the first invalid field, if there is one. */
  async start(): Promise<string | undefined> {
    if (isBusy(this.#state)) return undefined;
    this.#touched = true;
    this.#set({ pending: 'start', joining: null, problem: null, fieldErrors: {} });
    // The course's values may differ from the page's. Any problem recurs in the request below.
    const click = ++this.#clicks;
    if (!this.#offered || this.#state.startup) await this.#loadOffer();
    if (click !== this.#clicks) return undefined;
    const { params, errors } = parseDraft(this.#state.manifest, this.#state.draft);
    if (Object.keys(errors).length > 0) this.#set({ pending: null, fieldErrors: errors });
    else await this.#submit(params, false);
    return Object.keys(this.#state.fieldErrors)[0];
  }

  /** Puts these values in the form, and starts a run. */
  async startWith(params: Params): Promise<void> {
    if (isBusy(this.#state)) return;
    this.#preset = null;
    this.#set({ draft: draftOf(this.#state.manifest, params) });
    await this.start();
  }

  /** Repeats the shared run for this reader alone. If that is refused, they stay where they are. */
  async startOwn(): Promise<void> {
    const { manifest, pending, saved, watch } = this.#state;
    if (pending || !watch.state) return;
    this.#set({ pending: 'start', joining: null, problem: null, fieldErrors: {} });
    const started = await this.#submit(effectiveParams(manifest, watch.state.run.params), true);
    if (!started || !saved?.cancelToken) return;
    // Others want that run anyway, so a withdrawal that fails costs nobody anything.
    await this.api.cancel(saved.runId, saved.cancelToken).catch(problemOf);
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
    const { saved, pending } = this.#state;
    if (!saved?.cancelToken || pending) return;
    this.#set({ pending: 'cancel', problem: null });
    const stillWaiting = () => this.#state.saved?.cancelToken === saved.cancelToken;
    try {
      const run = await this.api.cancel(saved.runId, saved.cancelToken);
      if (!stillWaiting()) return;
      // A run of one's own is now ending, and its stream will say when.
      if (!isLive(run) || !run.shared) return;
      this.#watcher?.applySnapshot(run);
      this.#save({ ...saved, cancelToken: null, withdrawn: true }, { pending: null });
    } catch (error) {
      const { message } = problemOf(error);
      if (stillWaiting()) this.#set({ pending: null, problem: { kind: 'cancel_failed', message } });
    }
  }

  /** Loads the lab as the course offers it. Resolves to what keeps it from running, if anything. */
  async #loadOffer(): Promise<Problem | null> {
    try {
      const lab = (await this.api.labs()).find(({ id }) => id === this.built.id);
      if (!this.#offered) {
        this.#offered = true;
        const manifest = asOffered(this.built, lab);
        let { draft } = this.#state;
        if (this.#preset !== null) draft = rebase(this.built, manifest, this.#preset, draft);
        this.#set({ manifest, draft });
        // This only labels the form. The backend says what a run needs when one is asked for.
        this.session.load().catch(problemOf);
      }
      if (!lab) return { kind: 'not_offered', message: NOT_OFFERED };
      if (await this.#waitForStartup()) return await this.#loadOffer();
      return lab.available ? null : { kind: 'unavailable', message: lab.reason ?? '' };
    } catch (error) {
      const problem = problemOf(error);
      return problem.kind === 'refused' ? { ...problem, kind: 'unavailable' } : problem;
    }
  }

  /** Waits out the backend's start-up. Resolves to true if it had to: the offer may have changed. */
  async #waitForStartup(): Promise<boolean> {
    let waited = false;
    await this.api.started((startup) => {
      waited = true;
      this.#set({ startup });
    });
    if (waited) this.#set({ startup: null });
    return waited;
  }

  /** Posts the run. Resolves to whether the backend accepted it. */
  async #submit(params: Params, own: boolean): Promise<boolean> {
    try {
      const { run, cancelToken } = await this.api.start(this.built.id, params, own);
      this.#watchNewRun(run, cancelToken);
      return true;
    } catch (error) {
      const problem = problemOf(error);
      const { status, code, field = null } = error instanceof ApiError ? error : {};
      // Forgets a token or a secret that has expired.
      if (status === 401 || status === 403) await this.session.refresh().catch(problemOf);
      const param = field === null ? undefined : this.#state.manifest.params[field];
      if (code === 'join_first') this.#set({ pending: null, joining: { own } });
      else if (field !== null && param && !own && applies(param, this.#state.draft)) {
        this.#set({ pending: null, fieldErrors: { [field]: problem.message } });
      } else this.#set({ pending: null, problem });
      return false;
    }
  }

  #watchNewRun(run: Run, cancelToken: string): void {
    this.#watcher?.stop();
    const last = this.#state.watch.state?.run;
    const previousId = last?.status === 'succeeded' ? last.id : this.#state.saved?.previousId;
    this.#save(
      { runId: run.id, cancelToken, withdrawn: false, previousId: previousId ?? null },
      { pending: null, watch: INITIAL_WATCH },
    );
    this.#follow(run.id, run);
  }

  #follow(id: string, known?: Run): void {
    this.#watcher = new Watcher(this.api, id, (watch) => this.#onWatchChange(watch));
    void this.#watcher.follow(known);
  }

  #onWatchChange(watch: WatchState): void {
    const { saved, problem } = this.#state;
    const pending = this.#state.pending === 'start' ? 'start' : null;
    if (watch.lost !== null) {
      const lost: Problem = { kind: 'lost', message: watch.lost };
      this.#save(null, { watch: INITIAL_WATCH, pending, problem: lost });
      return;
    }
    const run = watch.state?.run;
    const change: Partial<LabState> = run ? { watch, noBackend: false } : { watch };
    if (run && !this.#touched) {
      // After a refresh, the form shows what the resumed run was asked.
      this.#touched = true;
      this.#preset = null;
      change.draft = draftOf(this.built, run.params);
    }
    if (run && !isLive(run) && saved?.cancelToken) {
      if (problem?.kind === 'cancel_failed') change.problem = null;
      this.#save({ ...saved, cancelToken: null }, { ...change, pending });
    } else {
      this.#set(change);
    }
  }

  #save(saved: SavedRun | null, change: Partial<LabState>): void {
    if (!this.store.save(saved) && saved) {
      const message = 'This browser blocks storage. Keep the permanent link to find the run again.';
      change.problem = { kind: 'no_storage', message };
    }
    this.#set({ ...change, saved });
  }

  #set(change: Partial<LabState>): void {
    this.#state = { ...this.#state, ...change };
    this.onChange(this.#state);
  }
}
