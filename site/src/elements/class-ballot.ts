import { currentRole } from '../client/credentials';
import { changeUnsentVote, unsentVote } from '../client/unsent-votes';

/** `<class-ballot>`: keeps a Predict box's choice, and in a class shows what became of it. */
class ClassBallot extends HTMLElement {
  #update: Promise<(() => void) | undefined> | undefined;

  connectedCallback(): void {
    const box = this.closest('.rs-predict');
    const answer = box?.querySelector('details');
    if (!box || !answer) throw new Error('<class-ballot> belongs in a prediction.');
    const { question = '' } = this.dataset;
    const radios = [...box.querySelectorAll<HTMLInputElement>('fieldset input')];
    const show = () => void this.#show(radios, answer);

    const noteAnswer = () => answer.open && changeUnsentVote(question, { seen: true });
    const noteChoice = () => {
      const choice = radios.findIndex(({ checked }) => checked);
      const isLate = answer.open || unsentVote(question).seen;
      if (choice >= 0 && !isLate) changeUnsentVote(question, { choice });
    };
    answer.addEventListener('toggle', () => {
      noteAnswer();
      show();
    });
    box.querySelector('fieldset')?.addEventListener('change', () => {
      noteChoice();
      show();
    });
    // The reader may have been quicker than this script.
    noteChoice();
    noteAnswer();
    show();
  }

  async #show(radios: HTMLInputElement[], answer: HTMLDetailsElement): Promise<void> {
    // A backend on another origin does not hear of a stranger's prediction.
    if (this.dataset.backend && !currentRole()) return;
    try {
      (await (this.#update ??= this.#load(radios, answer)))?.();
    } catch {
      this.#update = undefined;
      if (currentRole() !== 'student' || this.childElementCount > 0) return;
      this.textContent = 'The class cannot be reached. Your choice is kept: reload to send it.';
    }
  }

  /** Most readers are in no class, and never fetch the ballot's code. */
  async #load(radios: HTMLInputElement[], answer: HTMLDetailsElement) {
    const { question = '', backend } = this.dataset;
    const connection = (await import('../client/connection')).connect(backend);
    if (currentRole() !== 'student') {
      // A static host answers the first question, and would log an error at the second.
      await connection.api.labs();
      if ((await connection.session.load()).mode === 'open') return undefined;
    }
    const { showBallot } = await import('../class/show-ballot');
    this.textContent = '';
    return showBallot(this, connection, {
      question,
      choose: (choice) => radios.forEach((radio, index) => (radio.checked = index === choice)),
      hideAnswer: () => (answer.open = false),
    });
  }
}

customElements.define('class-ballot', ClassBallot);
