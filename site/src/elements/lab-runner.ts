import { h, hydrate } from 'preact';
import { createApi } from '../lab/api';
import { LabController, restingState, type LabState } from '../lab/controller';
import { holdRun } from '../lab/held-run';
import { tabTickets } from '../lab/ticket';
import type { Manifest } from '../lab/types';
import { apiRoot, labPath } from '../lab/urls';
import { LabWidget } from '../widget/LabWidget';
import { dataOf, paint } from './paint';

class LabRunner extends HTMLElement {
  #controller: LabController | undefined;

  connectedCallback(): void {
    const manifest = dataOf<Manifest>(this, 'manifest');
    const view = (state: LabState) => h(LabWidget, { manifest, state, actions: controller });
    const controller: LabController = new LabController(
      manifest,
      createApi(apiRoot),
      tabTickets(`ringside:${labPath(manifest.id)}`),
      (state) => {
        paint(view(state), this);
        holdRun(manifest.id, state.watch.state);
      },
    );
    if (!this.#controller) hydrate(view(restingState(manifest)), this);
    this.#controller = controller;
    void controller.open();
  }

  disconnectedCallback(): void {
    this.#controller?.close();
  }
}

customElements.define('lab-runner', LabRunner);
