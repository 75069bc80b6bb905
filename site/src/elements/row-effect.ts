import { h } from 'preact';
import { onCurrentRun } from '../lab/current-run';
import { rowNames } from '../lab/run-state';
import { RowEffect, type RowEffectProps } from '../widget/RowEffect';
import { dataOf, partOf, renderKeepingFocus } from './helpers';

/** `<row-effect>`: replaces a row's recorded figures with those of the reader's run. */
class RowEffectElement extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    const { lab, ...props } = dataOf<RowEffectProps & { lab: string }>(this, 'props');
    this.#stop = onCurrentRun(lab, (state) => {
      const { run } = state;
      const own = run.status === 'succeeded';
      const view =
        own && h(RowEffect, { ...props, run, names: rowNames(state), source: 'your run' });
      renderKeepingFocus(view, partOf(this, 'own'));
      partOf(this, 'recorded').hidden = own;
    });
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('row-effect', RowEffectElement);
