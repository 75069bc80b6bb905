import type { Manifest, Params, Run } from '../client/types';
import { paramsPath } from '../client/urls';
import { formatDuration } from '../lab/format';
import { describeValue, effectiveParams, estimateSeconds } from '../lab/params';

interface Props {
  run: Run;
  manifest: Manifest;
  /** Starts a run on this page. Without it, the offer is a link to the lab's form. */
  start: ((params: Params) => void) | undefined;
}

/** Offers a new run, long enough to resolve what this one left unresolved. */
export function MeasureLonger({ run, manifest, start }: Props) {
  const { longer } = run;
  const param = longer && manifest.params[longer.param];
  if (!longer || param?.type !== 'int') return null;
  // A course may allow less than it did when the run was made.
  const value = Math.min(longer.value, param.max);
  if (value <= Number(run.params[longer.param])) return null;
  const params = { ...effectiveParams(manifest, run.params), [longer.param]: value };
  const enough = longer.enough && value === longer.value;
  return (
    <p class="rs-actions rs-longer print:hidden">
      {start ? (
        <button type="button" class="rs-button rs-small" onClick={() => start(params)}>
          Measure longer
        </button>
      ) : (
        <a class="rs-button rs-small" href={paramsPath(run.lab, params)}>
          Measure longer
        </a>
      )}
      <span class="rs-muted">
        {param.label}: {describeValue(param, value)}
        {enough ? ' should settle what is unresolved' : ' is the most, and may not be enough'}. A
        new run, of about {formatDuration(estimateSeconds(manifest, params))}.
      </span>
    </p>
  );
}
