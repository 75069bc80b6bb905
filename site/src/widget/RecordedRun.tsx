import type { Manifest, Recording } from '../client/types';
import { recordingPath } from '../client/urls';
import { repeatCommand } from '../lab/exports';
import { describeRecording } from '../lab/format';
import { briefColumns } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { StaticChart } from './Chart';
import { Claims } from './Claims';
import { HowToStart, Warnings } from './Notice';
import { Ratios } from './Ratios';
import { ResultTables } from './ResultTables';
import { RunParams } from './RunHeader';
import { Command, Environment } from './RunRecord';
import { Traces } from './Traces';

interface Props {
  manifest: Manifest;
  recording: Recording;
}

function RunItLive({ recording }: Pick<Props, 'recording'>) {
  return (
    <details class="print:hidden">
      <summary>Run it live</summary>
      <div class="rs-section">
        <HowToStart />
        <p>Or run it in a terminal:</p>
        <Command command={repeatCommand(recording)} />
      </div>
    </details>
  );
}

function Brief({ manifest, recording }: Props) {
  const names = rowNames({ run: recording });
  const { lab, preset, plots, comparisons, warnings } = recording;
  const run = { ...recording, columns: briefColumns(manifest, recording) };
  return (
    <div class="rs-section">
      <ResultTables run={run} names={names} explained={false} />
      {comparisons.length === 0 && plots[0] && <StaticChart plot={plots[0]} names={names} />}
      <div class="rs-folds">
        {warnings.length > 0 && (
          <details>
            <summary>Warnings: {warnings.length}</summary>
            <Warnings warnings={warnings} />
          </details>
        )}
        {comparisons.length > 0 && (
          <details>
            <summary>How the rows compare</summary>
            <Ratios run={recording} names={names} />
          </details>
        )}
        <RunItLive recording={recording} />
        <a class="rs-onward print:hidden" href={recordingPath(lab, preset.id)}>
          The whole recording{recording.traces.length > 0 && ', with traces'}
          <span class="sr-only">: {preset.title}</span>
        </a>
      </div>
    </div>
  );
}

function Whole({ manifest, recording }: Props) {
  const names = rowNames({ run: recording });
  const { lab, preset } = recording;
  const others = manifest.presets.filter(({ id }) => id !== preset.id);
  return (
    <div class="rs-run">
      <div class="rs-run-header">
        <RunParams run={recording} manifest={manifest} />
        <RunItLive recording={recording} />
      </div>
      <ResultTables run={recording} names={names} />
      <Warnings warnings={recording.warnings} />
      <Ratios run={recording} names={names} />
      <Claims manifest={manifest} run={recording} />
      {recording.plots.map((plot) => (
        <StaticChart plot={plot} names={names} />
      ))}
      <Traces traces={recording.traces} />
      <div class="rs-section">
        <Environment environment={recording.environment} />
        <p class="rs-link-list print:hidden">
          <span class="rs-muted">This recording:</span>
          <a href={recordingPath(lab, preset.id)}>Its own page</a>
          <a href={recordingPath(lab, preset.id, '.json')}>As JSON</a>
        </p>
        {others.length > 0 && (
          <p class="rs-link-list print:hidden">
            <span class="rs-muted">Other recordings:</span>
            {others.map(({ id, title }) => (
              <a href={recordingPath(lab, id)}>{title}</a>
            ))}
          </p>
        )}
      </div>
    </div>
  );
}

/** A recording under its label. Nothing here may need a script: most copies are never hydrated. */
export function RecordedRun({
  compact,
  open,
  ...props
}: Props & { compact: boolean; open: boolean }) {
  const { preset } = props.recording;
  return (
    <details class="rs-recording" data-recording={preset.id} open={open}>
      <summary>
        <span class="rs-tag">Recording</span> <strong>{preset.title}</strong>{' '}
        <span class="rs-muted">{describeRecording(props.recording)}.</span>
      </summary>
      {compact ? <Brief {...props} /> : <Whole {...props} />}
    </details>
  );
}
