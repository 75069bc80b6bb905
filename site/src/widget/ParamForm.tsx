import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import type { Manifest, Param } from '../client/types';
import type { LabActions } from '../lab/controller';
import { formatDuration } from '../lab/format';
import { isBusy, isRuledOut, type LabState } from '../lab/lab-state';
import { applies, describeRange, matchingPreset } from '../lab/params';
import { isShared } from '../lab/run-state';
import { parseForm, variedIn, wholeSeconds } from '../lab/vary';
import { ignoreSecondClick, openAncestors } from './dom';
import { VaryFields } from './VaryFields';

const OWN_PARAMETERS = 'Your own parameters.';

interface FormProps {
  /** Unique on the page, which may hold several forms of one lab. */
  id: string;
  manifest: Manifest;
  compact: boolean;
  state: LabState;
  /** Absent in the static HTML. */
  actions?: LabActions | undefined;
}

function Field({
  id: formId,
  manifest,
  state,
  actions,
  name,
  param,
}: FormProps & { name: string; param: Param }) {
  const id = `${formId}-${name}`;
  const error = state.fieldErrors[name];
  const isVaried = variedIn(manifest, state.draft)?.[0] === name;
  const control = {
    id,
    name,
    value: isVaried ? 'varied' : state.draft[name],
    disabled: isVaried,
    'aria-invalid': Boolean(error),
    'aria-describedby': error ? `${id}-error ${id}-help` : `${id}-help`,
    onInput: (event: { currentTarget: { value: string } }) =>
      actions?.edit(name, event.currentTarget.value),
  };
  return (
    <div class="rs-field">
      <label for={id}>{param.label}</label>
      {param.type === 'choice' ? (
        <select {...control}>
          {param.choices.map(({ value, label }) => (
            <option value={value}>{label}</option>
          ))}
        </select>
      ) : (
        <div class="rs-input">
          <input type="text" inputMode="numeric" {...control} />
          <span aria-hidden="true">
            {describeRange(param)} {param.unit}
          </span>
        </div>
      )}
      {error && (
        <p class="rs-field-error" id={`${id}-error`}>
          {error}
        </p>
      )}
      <p class="rs-muted" id={`${id}-help`}>
        {param.type === 'int' && (
          <span class="sr-only">
            From {describeRange(param)} {param.unit}.{' '}
          </span>
        )}
        {param.help}
      </p>
    </div>
  );
}

function Fields({ advanced, ...props }: FormProps & { advanced: boolean }) {
  const fields = Object.entries(props.manifest.params)
    .filter(([, param]) => Boolean(param.advanced) === advanced)
    .filter(([, param]) => applies(param, props.state.draft));
  if (fields.length === 0) return null;
  return (
    <div class="rs-fields">
      {fields.map(([name, param]) => (
        <Field key={name} name={name} param={param} {...props} />
      ))}
    </div>
  );
}

/** A form that varies a number is no preset, whatever its other fields hold. */
function presetIn(manifest: Manifest, { draft }: LabState) {
  return variedIn(manifest, draft) ? undefined : matchingPreset(manifest, draft);
}

function Presets({ manifest, compact, state, actions }: FormProps) {
  const chosen = presetIn(manifest, state);
  if (manifest.presets.length < 2) return null;
  return (
    <div>
      <div class="rs-presets" role="group" aria-label="Presets">
        {manifest.presets.map((preset) => (
          <button
            type="button"
            disabled={!state.ready}
            aria-pressed={preset === chosen}
            onClick={() => actions?.choosePreset(preset.id)}
          >
            {preset.title}
          </button>
        ))}
      </div>
      {!compact && (
        <p class="rs-muted rs-preset-description">{chosen?.description ?? OWN_PARAMETERS}</p>
      )}
    </div>
  );
}

/** On a short screen, what a click brings would otherwise appear below the fold. */
function revealOutcome(form: HTMLFormElement): void {
  if (form.getBoundingClientRect().bottom < innerHeight / 2) return;
  const behavior = matchMedia('(prefers-reduced-motion: reduce)').matches ? 'instant' : 'smooth';
  form.querySelector('[type=submit]')?.scrollIntoView({ block: 'start', behavior });
}

function Parameters(props: FormProps) {
  const { manifest, state } = props;
  const advanced = Object.entries(manifest.params).filter(
    ([, param]) => param.advanced && applies(param, state.draft),
  );
  const changed = advanced.filter(([name, param]) => state.draft[name] !== String(param.default));
  return (
    <>
      <Presets {...props} />
      <Fields advanced={false} {...props} />
      {advanced.length > 0 && (
        <details>
          <summary>
            Advanced
            {changed.length > 0 && (
              <span class="rs-muted">
                {' '}
                · changed: {changed.map(([, { label }]) => label).join(', ')}
              </span>
            )}
          </summary>
          <Fields advanced {...props} />
        </details>
      )}
      <VaryFields {...props} />
    </>
  );
}

function FoldedParameters(props: FormProps) {
  const { manifest, state } = props;
  if (Object.keys(manifest.params).length === 0) return <p>{manifest.summary}</p>;
  const chosen = presetIn(manifest, state);
  return (
    <div>
      <p>
        {chosen && <strong>{chosen.title}. </strong>}
        {chosen?.description ?? OWN_PARAMETERS}
      </p>
      <details>
        <summary>Parameters</summary>
        <div class="rs-section">
          <Parameters {...props} />
        </div>
      </details>
    </div>
  );
}

/** The run's expected length, or why it cannot run. Each text fits, so nothing shifts. */
function Estimate({ manifest, state }: FormProps) {
  const { errors, ...asked } = parseForm(manifest, state.draft);
  const valid = Object.keys(errors).length === 0;
  const estimate = valid ? `Takes about ${formatDuration(wholeSeconds(manifest, asked))}.` : '';
  return (
    <p class="rs-muted rs-prospect">
      <span data-scripting="enabled">
        {state.noBackend ? 'No backend here. A recording follows.' : estimate}
      </span>
      <span data-scripting="none">Needs JavaScript. A recording follows.</span>
    </p>
  );
}

/** A lab's presets, fields and buttons. `children` go below the buttons. */
export function ParamForm(props: FormProps & { children?: ComponentChildren }) {
  const { compact, state, actions } = props;
  const form = useRef<HTMLFormElement>(null);
  const waits = state.startup !== null && state.pending === 'start';

  async function submit(event: Event) {
    event.preventDefault();
    const invalid = await actions?.start();
    if (!invalid && form.current) revealOutcome(form.current);
    const field = invalid && form.current?.elements.namedItem(invalid);
    if (!(field instanceof HTMLElement)) return;
    openAncestors(field);
    field.focus();
  }

  function startOwn() {
    // The button goes away with the shared run.
    form.current?.querySelector<HTMLElement>('[data-focus-home]')?.focus({ preventScroll: true });
    void actions?.startOwn();
  }

  // A disabled button would drop the keyboard's focus, so busy ones are only marked as disabled.
  return (
    <form ref={form} class="rs-form print:hidden" autocomplete="off" noValidate onSubmit={submit}>
      {compact ? <FoldedParameters {...props} /> : <Parameters {...props} />}
      <div class="rs-actions" onClickCapture={ignoreSecondClick}>
        <button
          type="submit"
          class="rs-button rs-primary"
          data-focus-home
          disabled={!state.ready}
          aria-disabled={isBusy(state) || isRuledOut(state)}
        >
          Run lab
        </button>
        {state.watch.state && isShared(state.watch.state.run) && (
          <button
            type="button"
            class="rs-button"
            aria-disabled={state.pending !== null}
            onClick={startOwn}
          >
            Run my own
          </button>
        )}
        {state.saved?.cancelToken || waits ? (
          <button
            type="button"
            class="rs-button"
            aria-disabled={state.pending === 'cancel'}
            onClick={() => (waits ? actions?.stopWaiting() : actions?.cancel())}
          >
            Cancel run
          </button>
        ) : (
          <Estimate {...props} />
        )}
      </div>
      {props.children}
    </form>
  );
}
