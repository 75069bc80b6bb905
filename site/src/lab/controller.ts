// The controller of one lab's widget. No DOM here.
import type { Api } from '../client/api';
import { ApiError } from '../client/http';
import type { Session } from '../client/session';
import { hear } from '../client/tabs';
import type { Manifest, Params, Run } from '../client/types';
import { initialLabState, isBusy, isRuledOut, type LabState } from './lab-state';
import { NOT_OFFERED, asOffered, presetParams, rebase } from './offer';
import { applies, draftOf, effectiveParams, inFormWords } from './params';
import { problemOf, type Problem } from './problem';
import { unusedIn, valuesIn } from './query';
import { isLive } from './run-state';
import type { SavedRun, SavedRunStore } from './saved-run';
import { VARY_PARAM, VARY_VALUES, formOf, parseForm, suggestValues, type Asked } from './vary';
import { INITIAL_WATCH, type WatchState } from './watcher';
import { watchRun } from './watching';

const BUSY = 'Wait for it to end, or cancel it. Then click “Test it” again.';

export type LabActions = Pick<
  LabController,
  | 'edit'
  | 'vary'
  | 'choosePreset'
  | 'start'
  | 'startAnyway'
  | 'startWith'
  | 'startOwn'
  | 'cancel'
  | 'stopJoining'
  | 'stopWaiting'
>;

/**
 * The run controller: it keeps one lab's form, and starts, watches, resumes and cancels the
 * reader's run. It passes each new state to `onChange`.
 *
 * A tab has one live run of a lab at most, so a second click does nothing. A click waits if the
 * backend is still starting, or if the reader must first join the class.
 */
export class LabController {
  #state: LabState;
  #stopWatching: (() => void) | undefined;
  /** The query that filled the form, until the reader uses the form. */
  #link: URLSearchParams | null = null;
  /** Whether the reader has used the form, after which a resumed run must not overwrite it. */
  #touched = false;
  /** What the form was last filled from. Null once it shows a resumed run. */
  #preset: string | null;
  #offered = false;
  /** Goes up at each click and `stopWaiting`, so that a waiting click knows it is out of date. */
  #clicks = 0;
  readonly #unsubscribe: (() => void)[] = [];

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
    const stopSession = this.session.subscribe((sessionState) => {
      const { joining } = this.#state;
      this.#set({ sessionState });
      if (joining && sessionState.info?.you) void (joining.own ? this.startOwn() : this.start());
    });
    this.#unsubscribe.push(
      stopSession,
      hear('withdrew', (id) => this.#onWithdrawal(id)),
    );
    if (saved) this.#follow(saved.runId);
    if (saved?.cancelToken) this.#askIfWithdrawn(saved).catch(problemOf);
  }

  /** Fills the form from the page's address. */
  fill(query: URLSearchParams): void {
    const preset = query.get('preset');
    if (preset) this.choosePreset(preset);
    for (const [name, text] of Object.entries(valuesIn(query, this.built))) this.edit(name, text);
    this.#link = query.size > 0 ? query : null;
    this.#checkLink();
  }

  /** Asks the backend whether the lab can run, and who the reader is. */
  async checkAvailability(): Promise<void> {
    const { saved } = this.#state;
    const problem = await this.#loadOffer();
    // If the reader has clicked since, the answer to that click is newer than this one.
    const stale = this.#state.pending !== null || this.#state.saved?.runId !== saved?.runId;
    if (stale) return;
    if (problem) this.#set(problem.kind === 'no_backend' ? { noBackend: true } : { problem });
    this.#checkLink();
  }

  close(): void {
    this.#stopWatching?.();
    for (const stop of this.#unsubscribe) stop();
  }

  edit(name: string, text: string): void {
    this.#touch();
    const draft = { ...this.#state.draft, [name]: text };
    // An error stays until it is fixed, but a half-typed number raises no new one.
    const { errors } = parseForm(this.#state.manifest, draft);
    const fieldErrors = Object.fromEntries(
      Object.entries(errors).filter(([field]) => field in this.#state.fieldErrors),
    );
    this.#set({ draft, fieldErrors });
  }

  /** Chooses the number to vary, or none, and suggests its values. */
  vary(name: string): void {
    const param = this.#state.manifest.params[name];
    this.edit(VARY_PARAM, name);
    this.edit(VARY_VALUES, param?.type === 'int' ? suggestValues(param) : '');
  }

  choosePreset(preset: string): void {
    this.#touch();
    this.#preset = preset;
    const { manifest } = this.#state;
    const draft = draftOf(manifest, presetParams(this.built, manifest, preset));
    this.#set({ draft, fieldErrors: {} });
  }

  /** Validates the form and starts a run. Resolves to the first invalid field, if there is one. */
  async start(): Promise<string | undefined> {
    if (isBusy(this.#state) || isRuledOut(this.#state)) return undefined;
    this.#touch();
    this.#set({ pending: 'start', joining: null, problem: null, fieldErrors: {} });
    // The course's values may differ from the page's. Any problem recurs in the request below.
    const click = ++this.#clicks;
    if (!this.#offered || this.#state.startup) await this.#loadOffer();
    if (click !== this.#clicks) return undefined;
    const { errors, ...asked } = parseForm(this.#state.manifest, this.#state.draft);
    if (Object.keys(errors).length > 0) this.#set({ pending: null, fieldErrors: errors });
    else await this.#submit(asked, false);
    return Object.keys(this.#state.fieldErrors)[0];
  }

  /** The host may have been mended, or may refuse only the lab's default values. */
  async startAnyway(): Promise<void> {
    this.#set({ problem: null });
    await this.start();
  }

  /** Readies the form for a "Test it". If a run is in the way, it says so and returns false. */
  prepare(preset: string): boolean {
    const busy = isBusy(this.#state);
    if (busy) this.#set({ problem: { kind: 'busy', message: BUSY } });
    else this.choosePreset(preset);
    return !busy;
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
    const { params, vary } = watch.state.run;
    const started = await this.#submit({ params: effectiveParams(manifest, params), vary }, true);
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
    try {
      // Its stream says when it has ended. If it goes on for others, every tab hears of that.
      await this.api.cancel(saved.runId, saved.cancelToken);
    } catch (error) {
      const { message } = problemOf(error);
      if (this.#state.saved?.cancelToken !== saved.cancelToken) return;
      this.#set({ pending: null, problem: { kind: 'cancel_failed', message } });
    }
  }

  #onWithdrawal(runId: string): void {
    const { saved, pending } = this.#state;
    if (saved?.runId !== runId || !saved.cancelToken) return;
    const change = { pending: pending === 'start' ? pending : null };
    this.#save({ ...saved, cancelToken: null, withdrawn: true }, change);
  }

  /** The reader may have withdrawn on another page, while this one was closed. */
  async #askIfWithdrawn({ runId, cancelToken }: SavedRun): Promise<void> {
    const run = (await this.api.mine()).runs.find(({ id }) => id === runId);
    const isCurrent = this.#state.saved?.cancelToken === cancelToken;
    if (run?.withdrawn && isLive(run) && isCurrent) this.#onWithdrawal(runId);
  }

  /** Says what is wrong with the link's values, by the bounds and presets known so far. */
  #checkLink(): void {
    const [query, { manifest, draft, problem }] = [this.#link, this.#state];
    if (!query) return;
    const unused = unusedIn(query, manifest, draft);
    const preset = query.get('preset');
    const isKnown = [...manifest.presets, ...this.built.presets].some(({ id }) => id === preset);
    // A course may have presets of its own.
    const isSettled = this.#offered || this.#state.noBackend;
    if (preset && !isKnown && isSettled) unused.push(`This lab has no preset “${preset}”.`);
    const bad: Problem = { kind: 'bad_link', message: unused.join(' ') };
    this.#set({
      fieldErrors: parseForm(manifest, draft).errors,
      problem: unused.length > 0 && (problem?.kind ?? bad.kind) === bad.kind ? bad : problem,
    });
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
  async #submit({ params, vary = null }: Asked, own: boolean): Promise<boolean> {
    try {
      const { run, cancelToken } = await this.api.start(this.built.id, params, {
        fresh: own,
        vary,
      });
      this.#watchNewRun(run, cancelToken);
      return true;
    } catch (error) {
      const problem = problemOf(error);
      const { status, code, field = null } = error instanceof ApiError ? error : {};
      // Forgets a token or a secret that has expired.
      if (status === 401 || status === 403) await this.session.refresh().catch(problemOf);
      const param = field === null ? undefined : this.#state.manifest.params[field];
      const shown =
        field === 'vary' ? VARY_VALUES : param && applies(param, this.#state.draft) && field;
      if (code === 'join_first') this.#set({ pending: null, joining: { own } });
      else if (shown && !own) {
        this.#set({
          pending: null,
          fieldErrors: { [shown]: inFormWords(this.built, problem.message) },
        });
      } else this.#set({ pending: null, problem });
      return false;
    }
  }

  #watchNewRun(run: Run, cancelToken: string): void {
    this.#stopWatching?.();
    const last = this.#state.watch.state?.run;
    const previousId = last?.status === 'succeeded' ? last.id : this.#state.saved?.previousId;
    this.#save(
      { runId: run.id, cancelToken, withdrawn: false, previousId: previousId ?? null },
      { pending: null, watch: INITIAL_WATCH },
    );
    this.#follow(run.id, run);
  }

  #follow(id: string, known?: Run): void {
    this.#stopWatching = watchRun(this.api, id, (watch) => this.#onWatchChange(watch), known);
  }

  #touch(): void {
    this.#touched = true;
    this.#link = null;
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
      change.draft = formOf(this.built, run);
    }
    if (run && !isLive(run) && saved?.cancelToken) {
      if (problem?.kind === 'cancel_failed' || problem?.kind === 'busy') change.problem = null;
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
