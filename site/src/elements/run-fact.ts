import { formatFact, withUnit } from '../lab/format';
import { onHeldRun } from '../lab/held-run';
import { partOf } from './paint';

class RunFact extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const { lab = '', key = '', unit } = this.dataset;
    this.#stop = onHeldRun(lab, ({ run }) => {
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
