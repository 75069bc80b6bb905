import type { LabRunner } from './lab-runner';

/** `<run-offer>`: a link to the lab's page, or a button where this page can run the lab itself. */
class RunOffer extends HTMLElement {
  connectedCallback(): void {
    const { lab, preset = 'default' } = this.dataset;
    const runners = [...document.querySelectorAll<LabRunner>('lab-runner')].filter(
      ({ dataset }) => dataset.lab === lab,
    );
    const runner = runners.find(({ dataset }) => dataset.preset === preset) ?? runners[0];
    const [link, button] = [this.querySelector('a'), this.querySelector('button')];
    if (!runner || !link || !button) return;
    link.hidden = true;
    button.hidden = false;
    button.onclick = () =>
      void customElements.whenDefined('lab-runner').then(() => runner.run(preset));
  }
}

customElements.define('run-offer', RunOffer);
