import type { Connection } from '../client/connection';
import type { Latest, Manifest, Params, Run } from '../client/types';
import { formatAge, latestPath } from '../lab/latest';
import { briefColumns } from '../lab/params';
import { isLive, rowNames } from '../lab/run-state';
import type { WatchState } from '../lab/watcher';
import { LiveNumbers } from '../widget/LiveNumbers';
import { Failure } from '../widget/Notice';
import { Verdict } from '../widget/parts';
import { SummaryTable } from '../widget/ResultTables';
import { WarningsFold } from '../widget/ResultView';
import { RunHeader } from '../widget/RunHeader';
import { usePolled } from '../widget/use-polled';
import { ErrorMessage } from './parts';

const PERIOD_MS = 5000;

interface Props {
  connection: Connection;
  manifest: Manifest;
  params: Params;
  claim: string | undefined;
  /** The run that the projector started, if it has. */
  demo: WatchState;
}

function Result({ run, manifest, claim }: Pick<Props, 'manifest' | 'claim'> & { run: Run }) {
  const judged = run.claims.find(({ id }) => id === claim);
  return (
    <>
      {judged && (
        <div class="rs-judged">
          <p>
            <Verdict verdict={judged.verdict} /> {judged.text}
          </p>
          <p class="rs-muted">{judged.evidence}</p>
        </div>
      )}
      {claim && !judged && <p>This run gave no verdict on the question’s claim.</p>}
      <SummaryTable
        run={{ ...run, columns: briefColumns(manifest, run) }}
        names={rowNames({ run })}
      />
      <WarningsFold run={run} />
    </>
  );
}

function LatestResult({ connection, manifest, params, claim }: Props) {
  const path = latestPath(manifest.id, params);
  const { value, failure } = usePolled(() => connection.http.json<Latest>(path), PERIOD_MS, path);
  return (
    <>
      <ErrorMessage>{failure}</ErrorMessage>
      {value?.run === null && <p>Nobody has run this here yet.</p>}
      {value?.run && (
        <>
          <Result run={value.run} manifest={manifest} claim={claim} />
          <p class="rs-muted">
            {manifest.title}, finished {formatAge(value.age_s ?? 0)}.
          </p>
        </>
      )}
    </>
  );
}

/** The projector's own run while it lasts, and otherwise the latest with these parameters. */
export function Measured(props: Props) {
  const { manifest, demo } = props;
  const { state } = demo;
  const unfinished = state && state.run.status !== 'succeeded';
  return (
    <section class="rs-measured" aria-label="Measured result">
      <h3 class="rs-eyebrow">Measured</h3>
      {unfinished && <RunHeader {...demo} state={state} manifest={manifest} />}
      {state?.run.status === 'failed' && state.run.error && <Failure error={state.run.error} />}
      {state && isLive(state.run) ? <LiveNumbers state={state} /> : <LatestResult {...props} />}
    </section>
  );
}
