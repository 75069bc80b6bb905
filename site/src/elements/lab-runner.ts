import { h, hydrate } from 'preact';
import { connect } from '../client/connection';
import type { Manifest } from '../client/types';
import { storageKey } from '../client/urls';
import { LabController } from '../lab/controller';
import { setCurrentRun } from '../lab/current-run';
import { initialLabState, type LabState } from '../lab/lab-state';
import { recordedPreset } from '../lab/offer';
import type { Draft } from '../lab/params';
import { withDraft } from '../lab/query';
import { isLive } from '../lab/run-state';
import { savedRunStore } from '../lab/saved-run';
import { VARY_PARAM } from '../lab/vary';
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

/** So that a reload, a bookmark or a copied link gives the form as it stands. */
function writeAddress({ manifest, draft }: LabState): void {
  const url = new URL(location.href);
  url.search = withDraft(url.searchParams, manifest, draft).toString();
  if (url.href !== location.href) history.replaceState(history.state, '', url);
}

/** What was typed into the static HTML, before this script came. */
function typedInto(root: HTMLElement, initial: Draft): [string, string][] {
  const fields = root.querySelectorAll<HTMLInputElement | HTMLSelectElement>('form [name]');
  return [...fields].flatMap(({ name, value }) => (value === initial[name] ? [] : [[name, value]]));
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
    const initial = initialLabState(manifest, preset);
    const typed = this.#controller ? [] : typedInto(live, initial.draft);
    let [last, ownsAddress] = [initial, false];
    const view = (state: LabState) =>
      h(LabWidget, { ...props, state, connection, actions: controller });
    const controller: LabController = new LabController(
      manifest,
      connection.api,
      connection.session,
      savedRunStore(storageKey(`runs${location.pathname}#${id}`)),
      (state) => {
        renderKeepingFocus(view(state), live);
        // A new manifest refills the form, which is no act of the reader's.
        const isEdit = state.draft !== last.draft && state.manifest === last.manifest;
        if (ownsAddress && isEdit) writeAddress(state);
        if (state.fieldErrors !== last.fieldErrors) {
          live.querySelectorAll('[aria-invalid=true]').forEach(openAncestors);
        }
        last = state;
        this.toggleAttribute('data-has-backend', state.sessionState.info !== null);
        followWithRecording(recording, manifest, state);
        if (state.problem?.kind === 'no_backend') recording.unfold();
        if (!state.watch.state) return;
        if (!state.watch.state.run.vary) setCurrentRun(state.watch.state);
        saveVerdicts(state.watch.state.run);
      },
      preset,
    );
    if (!this.#controller) hydrate(view(initial), live);
    this.#controller = controller;
    controller.open();
    if (!compact) controller.fill(new URLSearchParams(location.search));
    ownsAddress = !compact;
    if (last.draft[VARY_PARAM]) live.querySelector('[data-vary]')?.setAttribute('open', '');
    for (const [name, text] of typed) controller.edit(name, text);
    // A backend on another origin gets no request until the reader clicks.
    if (!backend) void controller.checkAvailability();
  }

  disconnectedCallback(): void {
    this.#controller?.close();
  }

  /** Brings the reader here and starts the preset, or says why it cannot. */
  run(preset: string): void {
    const button = partOf(this, 'live').querySelector<HTMLButtonElement>('[type=submit]');
    openAncestors(this);
    this.parentElement?.scrollIntoView();
    button?.focus({ preventScroll: true });
    if (this.#controller?.prepare(preset)) button?.click();
  }
}

customElements.define('lab-runner', LabRunner);
