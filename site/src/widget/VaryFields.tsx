import type { Manifest } from '../client/types';
import type { LabActions } from '../lab/controller';
import type { LabState } from '../lab/lab-state';
import { describeRange } from '../lab/params';
import { VALUE_COUNTS, VARY_PARAM, VARY_VALUES, variable, variedIn } from '../lab/vary';

interface Props {
  id: string;
  manifest: Manifest;
  state: LabState;
  actions?: LabActions | undefined;
}

/** The part of a lab's form that asks for a run over several values of one number. */
export function VaryFields({ id, manifest, state, actions }: Props) {
  const numbers = variable(manifest, state.draft);
  if (numbers.length === 0) return null;
  const [name = '', param] = variedIn(manifest, state.draft) ?? [];
  const error = state.fieldErrors[VARY_VALUES];
  const [paramId, valuesId] = [`${id}-${VARY_PARAM}`, `${id}-${VARY_VALUES}`];
  return (
    <details data-vary>
      <summary>
        Vary one number
        {param && <span class="rs-muted"> · {param.label}</span>}
      </summary>
      <div class="rs-fields">
        <div class="rs-field">
          <label for={paramId}>Vary</label>
          <select
            id={paramId}
            value={name}
            disabled={!state.ready}
            aria-describedby={`${paramId}-help`}
            onInput={(event) => actions?.vary(event.currentTarget.value)}
          >
            <option value="">Nothing</option>
            {numbers.map(([value, { label }]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
          <p class="rs-muted" id={`${paramId}-help`}>
            Measures at each value in turn, to find where the winner changes.
          </p>
        </div>
        {param && (
          <div class="rs-field rs-wide">
            <label for={valuesId}>Values</label>
            <div class="rs-input">
              <input
                type="text"
                id={valuesId}
                name={VARY_VALUES}
                value={state.draft[VARY_VALUES] ?? ''}
                aria-invalid={Boolean(error)}
                aria-describedby={`${error ? `${valuesId}-error ` : ''}${valuesId}-help`}
                onInput={(event) => actions?.edit(VARY_VALUES, event.currentTarget.value)}
              />
            </div>
            {error && (
              <p class="rs-field-error" id={`${valuesId}-error`}>
                {error}
              </p>
            )}
            <p class="rs-muted" id={`${valuesId}-help`}>
              {describeRange(VALUE_COUNTS)} values with spaces between them, each from{' '}
              {[describeRange(param), param.unit].filter(Boolean).join(' ')}.
            </p>
          </div>
        )}
      </div>
    </details>
  );
}
