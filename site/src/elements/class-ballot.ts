import { storageKey } from '../client/urls';

/** `<class-ballot>`: sends a Predict box's choice to the class, with code fetched on first use. */
class ClassBallot extends HTMLElement {
  #choice: number | null = null;
  #late = false;
  #seen = false;

  connectedCallback(): void {
    const box = this.closest('.rs-predict');
    const answer = box?.querySelector('details');
    if (!box || !answer) throw new Error('<class-ballot> belongs in a prediction.');
    answer.addEventListener('toggle', () => this.#hasSeenAnswer(answer));
    box.querySelector('fieldset')?.addEventListener('change', ({ target }) => {
      this.#late = this.#hasSeenAnswer(answer);
      if (!this.#late) this.#choice = Number((target as HTMLInputElement).value);
      void this.#show();
    });
  }

  /** The tab remembers, so that a refresh gives no second guess. */
  #hasSeenAnswer({ open }: HTMLDetailsElement): boolean {
    const key = storageKey(`answers-seen/${this.dataset.question}`);
    this.#seen ||= open;
    try {
      if (this.#seen) sessionStorage.setItem(key, 'yes');
      return sessionStorage.getItem(key) !== null;
    } catch {
      return this.#seen;
    }
  }

  async #show(): Promise<void> {
    const { question = '', backend } = this.dataset;
    const { showBallot } = await import('../class/show-ballot');
    await showBallot(this, backend, () => ({ question, choice: this.#choice, late: this.#late }));
  }
}

customElements.define('class-ballot', ClassBallot);
