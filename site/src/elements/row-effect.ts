import { h } from 'preact';
import { onHeldRun } from '../lab/held-run';
import { rowNames } from '../lab/run-state';
import { RowEffect, type RowEffectProps } from '../widget/RowEffect';
import { dataOf, paint, partOf } from './paint';

class RowEffectElement extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const { lab, ...props } = dataOf<RowEffectProps & { lab: string }>(this, 'props');
    this.#stop = onHeldRun(lab, (state) => {
      const { run } = state;
      const own = run.status === 'succeeded';
      const view =
        own && h(RowEffect, { ...props, run, names: rowNames(state), source: 'your run' });
      paint(view, partOf(this, 'own'));
      partOf(this, 'recorded').hidden = own;
    });
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('row-effect', RowEffectElement);
