// An exercise's text as it is being edited, kept for every tab of this browser.
import { storageKey } from '../client/urls';

export class Draft {
  readonly #key: string;

  constructor(exercise: string) {
    this.#key = storageKey(`drafts/${exercise}`);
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
