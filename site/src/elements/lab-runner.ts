import { h, hydrate } from 'preact';
import { createApi } from '../lab/api';
import { LabController, restingState, type LabState } from '../lab/controller';
import { holdRun } from '../lab/held-run';
import { tabTickets } from '../lab/ticket';
import type { Manifest } from '../lab/types';
import { apiRoot, storageKey } from '../lab/urls';
import { keepVerdicts } from '../lab/verdicts';
import { LabWidget } from '../widget/LabWidget';
import { dataOf, paint } from './paint';

export class LabRunner extends HTMLElement {
  #controller: LabController | undefined;

  connectedCallback(): void {
    const manifest = dataOf<Manifest>(this, 'manifest');
    const { id = '', preset = '' } = this.dataset;
    const params = this.#paramsOf(preset);
    const view = (state: LabState) => h(LabWidget, { id, manifest, state, actions: controller });
    const controller: LabController = new LabController(
      manifest,
      createApi(apiRoot),
      tabTickets(storageKey(`${manifest.id}/${preset}`)),
      (state) => {
        paint(view(state), this);
        holdRun(manifest.id, state.watch.state);
        if (state.watch.state) keepVerdicts(state.watch.state.run);
      },
      params,
    );
    if (!this.#controller) hydrate(view(restingState(manifest, params)), this);
    this.#controller = controller;
    void controller.open();
  }

  run(preset: string): void {
    this.#controller?.choose(this.#paramsOf(preset));
    this.scrollIntoView();
    this.querySelector('form')?.requestSubmit();
  }

  #paramsOf(preset: string) {
    return dataOf<Manifest>(this, 'manifest').presets.find(({ id }) => id === preset)?.params ?? {};
  }

  disconnectedCallback(): void {
    this.#controller?.close();
  }
}

customElements.define('lab-runner', LabRunner);
