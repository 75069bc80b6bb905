import { phaseBands, timeline } from '../lab/plots';
import { whoCancelled } from '../lab/progress';
import { isLive, rowNames, type RunState } from '../lab/run-state';
import { Chart } from './Chart';
import { LiveNumbers } from './LiveNumbers';
import { MeasureLonger } from './MeasureLonger';
import { Failure, Notice, Warnings } from './Notice';
import { onDemand } from './on-demand';
import { Fold } from './parts';
import { ResultView } from './ResultView';
import { GrafanaLinks, RunHeader, type RunProps } from './RunHeader';
import { RunRecord } from './RunRecord';
import { VariedResult } from './VariedResult';

const CheckView = onDemand(async () => (await import('./CheckView')).CheckView);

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

function Finished({ state, manifest, compact, startWith }: RunProps) {
  const { run, samples } = state;
  const links = <GrafanaLinks links={run.links} />;
  const record = (
    <Fold title="Repeat and keep">
      <RunRecord run={run} />
    </Fold>
  );
  if (run.vary) {
    return (
      <VariedResult vary={run.vary} names={rowNames(state)} {...{ run, manifest, links }}>
        {record}
      </VariedResult>
    );
  }
  return (
    <ResultView
      run={run}
      names={rowNames(state)}
      manifest={compact ? undefined : manifest}
      Chart={Chart}
      links={links}
      longer={manifest && <MeasureLonger run={run} manifest={manifest} start={startWith} />}
      moreCharts={run.chart && samples.length > 0 && <Timeline state={state} />}
    >
      {record}
    </ResultView>
  );
}

function Unfinished({ state, whileQueued }: RunProps) {
  const { run, samples } = state;
  return (
    <>
      <GrafanaLinks links={run.links} />
      {run.status === 'queued' && whileQueued}
      {run.status === 'failed' && run.error && <Failure error={run.error} />}
      {run.status === 'cancelled' && (
        <Notice tone="info" title="The run was cancelled">
          <p>{whoCancelled(run)} It ended early, so it has no table.</p>
        </Notice>
      )}
      {run.status === 'running' && <LiveNumbers state={state} />}
      {(samples.length > 0 || run.status === 'running') && <Timeline state={state} />}
      <Warnings warnings={run.warnings} />
      {!isLive(run) && (
        <Fold title="Repeat and keep">
          <RunRecord run={run} />
        </Fold>
      )}
    </>
  );
}

/** One run, live or ended. The lab's widget and the run's own page both show this. */
export function RunView(props: RunProps) {
  const { run, samples } = props.state;
  const isJudged = run.lab === 'exercise' && ['succeeded', 'failed'].includes(run.status);
  const isResult = run.status === 'succeeded' && !(isJudged && run.params.action === 'check');
  return (
    <div class="rs-run" data-run-id={run.id} data-status={run.status} data-samples={samples.length}>
      <RunHeader {...props} />
      {isJudged && <CheckView run={run} inEditor={props.compact ?? false} />}
      {isResult ? <Finished {...props} /> : !isJudged && <Unfinished {...props} />}
    </div>
  );
}
