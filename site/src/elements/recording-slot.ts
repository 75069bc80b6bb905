import { h, render } from 'preact';
import type { Manifest, Recording } from '../client/types';
import { recordingPath } from '../client/urls';

/** The recording under a lab's form. The page comes with one, and the others are fetched. */
export class RecordingSlot {
  #wanted: string | undefined;
  #rendered = false;

  constructor(
    private readonly root: HTMLElement,
    private readonly manifest: Manifest,
    private readonly compact: boolean,
  ) {
    this.#wanted = this.#details()?.dataset.recording;
  }

  set hidden(hidden: boolean) {
    this.root.hidden = hidden;
  }

  unfold(): void {
    this.#details()?.setAttribute('open', '');
  }

  async show(preset: string): Promise<void> {
    if (preset === this.#wanted) return;
    this.#wanted = preset;
    const [recording, view] = await Promise.all([
      fetch(recordingPath(this.manifest.id, preset, '.json')).then((response) =>
        response.ok ? (response.json() as Promise<Recording>) : null,
      ),
      import('../widget/RecordedRun'),
    ]).catch(() => [null, null] as const);
    if (preset !== this.#wanted) return;
    const open = this.#details()?.open ?? true;
    if (!this.#rendered) this.root.replaceChildren();
    this.#rendered = true;
    const { manifest, compact } = this;
    render(
      recording && view
        ? h(view.RecordedRun, { key: preset, manifest, recording, compact, open })
        : h(
            'p',
            { class: 'rs-body rs-field-error' },
            'The recording of this preset did not load. Refresh the page to try again.',
          ),
      this.root,
    );
  }

  #details(): HTMLDetailsElement | null {
    return this.root.querySelector('[data-recording]');
  }
}
