// One written answer, kept in step with its stored draft. No DOM here.
import { ApiError } from '../client/http';
import type { Draft } from '../client/types';
import { describeFailure } from '../lab/failure';

const SAVE_AFTER_MS = 700;
const RETRY_MS = 5000;

type Content = Pick<Draft, 'text' | 'runs'>;

export const isSame = (a: Content, b: Content) =>
  a.text === b.text && a.runs.join() === b.runs.join();

export class Answer {
  /** What is on the screen. Its version is that of the stored draft that it grew from. */
  draft: Draft;
  /** The backend has refused a save, since another tab or device has saved meanwhile. */
  inConflict = false;
  failure: string | null = null;
  #stored: Draft;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #saving = Promise.resolve();

  /** `unsaved` is what an earlier load of the page had not yet got to the backend. */
  constructor(
    stored: Draft,
    unsaved: Draft | null,
    private readonly send: (draft: Draft) => Promise<Draft>,
    private readonly onChange: () => void,
  ) {
    this.#stored = stored;
    this.draft = unsaved && !isSame(unsaved, stored) ? unsaved : stored;
    if (!this.isSaved) this.#saveIn(0);
  }

  get isSaved(): boolean {
    return isSame(this.draft, this.#stored);
  }

  /** The other side of a conflict, once it has been fetched. */
  get theirs(): Draft | null {
    return this.inConflict && this.#stored.version !== this.draft.version ? this.#stored : null;
  }

  edit(change: Partial<Content>): void {
    this.draft = { ...this.draft, ...change };
    this.#saveIn(SAVE_AFTER_MS);
    this.onChange();
  }

  /** Takes news from the backend. It replaces the screen's text only if that has been saved. */
  hear(stored: Draft): void {
    if (stored.version <= this.#stored.version) return;
    if (this.isSaved || isSame(this.draft, stored)) [this.draft, this.inConflict] = [stored, false];
    this.#stored = stored;
    this.onChange();
  }

  resolve(keep: 'mine' | 'theirs'): void {
    this.draft = keep === 'mine' ? { ...this.draft, version: this.#stored.version } : this.#stored;
    this.inConflict = false;
    this.edit({});
  }

  /** Resolves once all that has been typed is stored, or cannot be. */
  save(): Promise<void> {
    clearTimeout(this.#timer);
    return (this.#saving = this.#saving.then(() => this.#saveOnce()));
  }

  #saveIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.save(), delayMs);
  }

  async #saveOnce(): Promise<void> {
    if (this.isSaved || this.inConflict) return;
    try {
      const stored = await this.send(this.draft);
      if (stored.version > this.#stored.version) this.#stored = stored;
      this.draft = { ...this.draft, version: stored.version };
      this.failure = null;
    } catch (error) {
      const isRefused = error instanceof ApiError && error.status < 500;
      this.inConflict = isRefused && error.code === 'changed_elsewhere';
      this.failure = this.inConflict ? null : describeFailure(error);
      if (!isRefused) this.#saveIn(RETRY_MS);
    }
    this.onChange();
  }
}
