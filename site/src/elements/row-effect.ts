import { h, hydrate } from 'preact';
import { onHeldRun } from '../lab/held-run';
import { RowEffect, type RowEffectProps } from '../widget/RowEffect';
import { dataOf, paint } from './paint';

class RowEffectElement extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const props = dataOf<RowEffectProps>(this, 'props');
    if (!this.#stop) hydrate(h(RowEffect, { ...props, state: null }), this);
    this.#stop = onHeldRun(props.lab, (state) => paint(h(RowEffect, { ...props, state }), this));
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('row-effect', RowEffectElement);
