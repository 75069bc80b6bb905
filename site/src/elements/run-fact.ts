import { onCurrentRun } from '../lab/current-run';
import { formatFact, withUnit } from '../lab/format';
import { partOf } from './helpers';

/** `<run-fact>`: replaces a recorded fact of the machine with that of the reader's run. */
class RunFact extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const { lab = '', key = '', unit } = this.dataset;
    this.#stop = onCurrentRun(lab, ({ run }) => {
      const value = run.environment[key];
      if (value === undefined) return;
      partOf(this, 'recorded').hidden = true;
      partOf(this, 'own').textContent = `${withUnit(formatFact(value), unit)} in your run`;
    });
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('run-fact', RunFact);
