// An exercise's text as it is being edited, kept for every tab of this browser.
import type { Session } from '../client/session';
import { storageKey } from '../client/urls';

export class Draft {
  #who = '';

  constructor(
    private readonly exercise: string,
    private readonly session: Session,
  ) {}

  /** It belongs to the first student who is signed in while it is open, and never to the next. */
  get #key(): string {
    this.#who ||= this.session.who;
    return storageKey(`drafts/${this.exercise}/${this.#who}`);
  }

  load(): string | null {
    try {
      return localStorage.getItem(this.#key);
    } catch {
      return null;
    }
  }

  /** False where the browser refuses to keep it. */
  save(text: string): boolean {
    try {
      localStorage.setItem(this.#key, text);
      return true;
    } catch {
      return false;
    }
  }

  onOtherTabs(listener: (text: string) => void): void {
    addEventListener('storage', ({ key }) => {
      // What is stored now, and not the event's value, which a later keystroke may have replaced.
      const text = key === this.#key ? this.load() : null;
      if (text !== null) listener(text);
    });
  }
}
