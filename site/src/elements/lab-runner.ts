import { h, hydrate } from 'preact';
import { connect } from '../lab/connection';
import { LabController, restingState, type LabState } from '../lab/controller';
import { holdRun } from '../lab/held-run';
import { recordedPreset } from '../lab/offer';
import { isLive } from '../lab/run-state';
import { tabTickets } from '../lab/ticket';
import type { Manifest } from '../lab/types';
import { storageKey } from '../lab/urls';
import { keepVerdicts } from '../lab/verdicts';
import { LabWidget, type LabWidgetProps } from '../widget/LabWidget';
import { dataOf, paint, partOf, unfoldAround } from './paint';
import { RecordingSlot } from './recording-slot';

function followWithRecording(slot: RecordingSlot, manifest: Manifest, state: LabState): void {
  const run = state.watch.state?.run;
  const replaced = run !== undefined && (isLive(run) || run.status === 'succeeded');
  slot.hidden = replaced;
  const preset = recordedPreset(manifest, state.manifest, state.draft);
  if (preset && !replaced) void slot.show(preset.id);
}

export class LabRunner extends HTMLElement {
  #controller: LabController | undefined;
  #recording: RecordingSlot | undefined;

  connectedCallback(): void {
    const props = dataOf<LabWidgetProps>(this, 'props');
    const { id, manifest, compact } = props;
    const { preset = 'default', backend } = this.dataset;
    const connection = connect(backend);
    const live = partOf(this, 'live');
    const recording = (this.#recording ??= new RecordingSlot(
      partOf(this, 'recording'),
      manifest,
      compact,
    ));
    const view = (state: LabState) =>
      h(LabWidget, { ...props, state, connection, actions: controller });
    const controller: LabController = new LabController(
      manifest,
      connection.api,
      connection.membership,
      tabTickets(storageKey(`runs${location.pathname}#${id}`)),
      (state) => {
        paint(view(state), live);
        followWithRecording(recording, manifest, state);
        if (state.problem?.kind === 'no_backend') recording.unfold();
        if (!state.watch.state) return;
        holdRun(state.watch.state);
        keepVerdicts(state.watch.state.run);
      },
      preset,
    );
    if (!this.#controller) hydrate(view(restingState(manifest, preset)), live);
    this.#controller = controller;
    controller.open();
    const asked = new URLSearchParams(location.search).get('preset');
    if (asked && !compact) controller.choose(asked);
    // Reading asks nothing of another host: a backend there first hears of a reader at a click.
    if (!backend) void controller.inquire();
  }

  disconnectedCallback(): void {
    this.#controller?.close();
  }

  /** Brings the reader here and starts the preset, unless a run of theirs is under way. */
  run(preset: string): void {
    const button = partOf(this, 'live').querySelector<HTMLButtonElement>('[type=submit]');
    unfoldAround(this);
    this.parentElement?.scrollIntoView();
    button?.focus({ preventScroll: true });
    if (button?.ariaDisabled === 'true') return;
    this.#controller?.choose(preset);
    button?.click();
  }
}

customElements.define('lab-runner', LabRunner);
