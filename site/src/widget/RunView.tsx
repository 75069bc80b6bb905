import { phaseBands, timeline } from '../lab/plots';
import { isLive, rowNames, type RunState } from '../lab/run-state';
import { Chart } from './Chart';
import { Claims } from './Claims';
import { LiveNumbers } from './LiveNumbers';
import { Failure, Notice, Warnings } from './Notice';
import { Ratios } from './Ratios';
import { ResultTables } from './ResultTables';
import { RunHeader, type RunProps } from './RunHeader';
import { RunRecord } from './RunRecord';
import { Traces } from './Traces';

function Timeline({ state }: { state: RunState }) {
  const { run, samples, estimateS } = state;
  if (!run.chart) return null;
  // While a run goes on, the axis holds its whole expected length, so the lines grow rightwards.
  const xMax = Math.max(samples.at(-1)?.t_s ?? 0, (isLive(run) && estimateS) || 0);
  return (
    <Chart
      plot={timeline(run.chart, samples)}
      names={rowNames(state)}
      bands={phaseBands(samples)}
      xMax={xMax}
      lead="Rows take turns on the machine. Each point covers a short time, so expect scatter."
    />
  );
}

/** One run, live or ended. The lab's widget and the run's own page both show this. */
export function RunView(props: RunProps) {
  const { state, manifest, compact } = props;
  const { run, samples } = state;
  const names = rowNames(state);
  const finished = run.status === 'succeeded';
  const rest = (
    <>
      {finished && run.plots.map((plot) => <Chart key={plot.id} plot={plot} names={names} />)}
      {finished && <Traces traces={run.traces} />}
      {finished && samples.length > 0 && <Timeline state={state} />}
      {!isLive(run) && <RunRecord run={run} />}
    </>
  );
  // Where no ratio sums a run up, its charts are the result.
  const folded = compact && finished && run.comparisons.length > 0;
  return (
    <div class="rs-run" data-run-id={run.id} data-status={run.status} data-samples={samples.length}>
      <RunHeader {...props} />
      {run.status === 'queued' && props.whileQueued}
      {run.status === 'failed' && run.error && <Failure error={run.error} />}
      {run.status === 'cancelled' && (
        <Notice tone="info" title="The run was cancelled">
          <p>It ended early, so it has no table.</p>
        </Notice>
      )}
      {run.status === 'running' && <LiveNumbers state={state} />}
      {finished && <ResultTables run={run} names={names} />}
      {!finished && (samples.length > 0 || run.status === 'running') && <Timeline state={state} />}
      <Warnings warnings={run.warnings} />
      {finished && <Ratios run={run} names={names} />}
      <Claims manifest={compact ? undefined : manifest} run={run} live={isLive(run)} />
      {folded ? (
        <details>
          <summary>{run.traces.length > 0 ? 'Charts, traces' : 'Charts'} and exports</summary>
          <div class="rs-run">{rest}</div>
        </details>
      ) : (
        rest
      )}
    </div>
  );
}
