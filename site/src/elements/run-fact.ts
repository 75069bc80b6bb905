import { formatFact } from '../lab/format';
import { onHeldRun } from '../lab/held-run';
import { isLive } from '../lab/run-state';

class RunFact extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const { lab = '', key = '', unit = '', placeholder = '' } = this.dataset;
    this.#stop = onHeldRun(lab, (state) => {
      const value = state?.run.environment[key];
      this.toggleAttribute('data-measured', value !== undefined);
      if (value !== undefined) this.textContent = `${formatFact(value)}\u00a0${unit}`.trim();
      else if (state && isLive(state.run)) this.textContent = 'being measured';
      else this.textContent = state ? 'not recorded by this run' : placeholder;
    });
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('run-fact', RunFact);
