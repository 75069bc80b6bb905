import type { LabRunner } from './lab-runner';

/** Why this host cannot run the lab, or measure one of these rows. Null if nothing says so. */
async function obstacle(labId: string, preset: string, rows: string[]): Promise<string | null> {
  const { api } = (await import('../client/connection')).connect(undefined);
  await api.labs();
  await api.started(() => undefined);
  const lab = (await api.labs()).find(({ id }) => id === labId);
  if (lab?.absent_presets?.[preset]) return lab.absent_presets[preset];
  const absent = rows.find((row) => lab?.absent_rows?.[row]);
  return absent ? `It needs the row ${absent}. ${lab?.absent_rows?.[absent]}` : null;
}

/** `<run-offer>`: a link to the lab's page, or a button where this page can run the lab itself. */
class RunOffer extends HTMLElement {
  connectedCallback(): void {
    const { lab = '', preset = 'default', rows = '', backend } = this.dataset;
    // A backend on another origin gets no request until the reader clicks, and a static host has none.
    if (!backend)
      obstacle(lab, preset, rows.split(' ')).then(
        (why) => this.#withdraw(why),
        () => undefined,
      );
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

  #withdraw(why: string | null): void {
    const note = this.querySelector(':scope > .rs-muted');
    if (!why || !note) return;
    note.textContent = `This host cannot test it. ${why}`;
    this.replaceChildren(note);
  }
}

customElements.define('run-offer', RunOffer);
