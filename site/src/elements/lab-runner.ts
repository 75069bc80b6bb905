import { h, hydrate } from 'preact';
import { connect } from '../client/connection';
import type { Manifest } from '../client/types';
import { storageKey } from '../client/urls';
import { LabController, initialLabState, type LabState } from '../lab/controller';
import { setCurrentRun } from '../lab/current-run';
import { recordedPreset } from '../lab/offer';
import { isLive } from '../lab/run-state';
import { savedRunStore } from '../lab/saved-run';
import { saveVerdicts } from '../lab/verdicts';
import { openAncestors } from '../widget/dom';
import { LabWidget, type LabWidgetProps } from '../widget/LabWidget';
import { dataOf, partOf, renderKeepingFocus } from './helpers';
import { RecordingSlot } from './recording-slot';

function followWithRecording(slot: RecordingSlot, manifest: Manifest, state: LabState): void {
  const run = state.watch.state?.run;
  const replaced = run !== undefined && (isLive(run) || run.status === 'succeeded');
  slot.hidden = replaced;
  const preset = recordedPreset(manifest, state.manifest, state.draft);
  if (preset && !replaced) void slot.show(preset.id);
}

/** Takes `?preset=ID` and `?NAME=VALUE` from the page's address. */
function fillFromAddress(controller: LabController, manifest: Manifest): void {
  const query = new URLSearchParams(location.search);
  const preset = query.get('preset');
  if (preset) controller.choosePreset(preset);
  for (const [name, value] of query) {
    if (Object.hasOwn(manifest.params, name)) controller.edit(name, value);
  }
}

/** `<lab-runner>`: hydrates a lab's static HTML, and renders each state of its controller. */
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
      connection.session,
      savedRunStore(storageKey(`runs${location.pathname}#${id}`)),
      (state) => {
        renderKeepingFocus(view(state), live);
        followWithRecording(recording, manifest, state);
        if (state.problem?.kind === 'no_backend') recording.unfold();
        if (!state.watch.state) return;
        setCurrentRun(state.watch.state);
        saveVerdicts(state.watch.state.run);
      },
      preset,
    );
    if (!this.#controller) hydrate(view(initialLabState(manifest, preset)), live);
    this.#controller = controller;
    controller.open();
    if (!compact) fillFromAddress(controller, manifest);
    // A backend on another origin gets no request until the reader clicks.
    if (!backend) void controller.checkAvailability();
  }

  disconnectedCallback(): void {
    this.#controller?.close();
  }

  /** Brings the reader here and starts the preset, unless a run of theirs is under way. */
  run(preset: string): void {
    const button = partOf(this, 'live').querySelector<HTMLButtonElement>('[type=submit]');
    openAncestors(this);
    this.parentElement?.scrollIntoView();
    button?.focus({ preventScroll: true });
    if (button?.ariaDisabled === 'true') return;
    this.#controller?.choosePreset(preset);
    button?.click();
  }
}

customElements.define('lab-runner', LabRunner);
