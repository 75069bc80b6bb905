import type { Http } from '../client/http';
import { runPath } from '../client/urls';
import type { Latest, Manifest, Run } from '../client/types';
import { formatAge, latestPath } from '../lab/latest';
import { effectiveParams } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { BriefResult } from './ResultView';
import { usePolled } from './use-polled';

/** A whole class may be waiting, and the answer is a whole run. */
const PERIOD_MS = 30_000;

/** Something to read while `waiting` is in the queue: the last run that was asked the same. */
export function EarlierResult(props: { http: Http; manifest: Manifest; waiting: Run }) {
  const { http, manifest, waiting } = props;
  const path = latestPath(waiting.lab, effectiveParams(manifest, waiting.params));
  const { value, failure } = usePolled(() => http.json<Latest>(path), PERIOD_MS, path);
  if (!value) return failure && <p class="rs-muted">No earlier result can be shown. {failure}</p>;
  const { run, age_s: ageS } = value;
  if (!run) return <p class="rs-muted">No run with these parameters has finished here yet.</p>;
  const names = rowNames({ run });
  return (
    <div class="rs-earlier rs-section" role="group" aria-label="Earlier result">
      <p>
        <span class="rs-tag">Earlier result</span>{' '}
        <strong>Finished {formatAge(ageS ?? 0)}, with the same parameters.</strong>{' '}
        <span class="rs-muted">It is not your run, which will take its place.</span>
      </p>
      <BriefResult {...{ run, names, manifest }}>
        <a class="rs-onward" href={runPath(run.id)}>
          The whole earlier run
        </a>
      </BriefResult>
    </div>
  );
}
