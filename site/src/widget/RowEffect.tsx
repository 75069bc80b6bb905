import { columnFor, formatQuantity, noteOn } from '../lab/format';
import { forestSpan } from '../lab/plots';
import { isLive, rowNames, type RunState } from '../lab/run-state';
import type { Row, Run } from '../lab/types';
import { RowName, Verdict } from './parts';
import { Forest, RatioFigures } from './Ratios';

export interface RowEffectProps {
  lab: string;
  row: string;
  /** Column keys to show, besides those that the run compares. */
  figures: string[];
}

function Measured({ run, row, figures }: { run: Run; row: Row; figures: string[] }) {
  const keys = new Set([...figures, ...run.comparisons.map(({ metric }) => metric)]);
  const own = run.comparisons.filter((comparison) => comparison.row === row.name);
  // The nearest baseline comes first: against it, this row's own change is all that differs.
  const baselines = run.rows
    .map(({ name }) => name)
    .filter((name) => own.some(({ baseline }) => baseline === name))
    .reverse();
  const notes = [...new Set([...keys].flatMap((key) => noteOn(row, key) ?? []))];
  const span = forestSpan(run.comparisons);
  return (
    <>
      <dl class="rs-figures">
        {[...keys].map((key) => {
          const column = columnFor(run.columns, key);
          return (
            <div>
              <dt>{column.label}</dt>
              <dd data-column={key}>{formatQuantity(row[key], column)}</dd>
            </div>
          );
        })}
      </dl>
      {notes.map((note) => (
        <p class="rs-muted">{note}</p>
      ))}
      {baselines.map((baseline) => (
        <div class="rs-effect-against" data-baseline={baseline}>
          <p class="rs-muted">Against {baseline}</p>
          {own
            .filter((comparison) => comparison.baseline === baseline)
            .map((comparison) => (
              <div class="rs-effect-ratio" data-metric={comparison.metric}>
                <span>{columnFor(run.columns, comparison.metric).label}</span>
                <RatioFigures comparison={comparison} />
                <Forest comparison={comparison} span={span} />
                <Verdict verdict={comparison.verdict} />
              </div>
            ))}
        </div>
      ))}
    </>
  );
}

function Body({ lab, row: name, figures, run }: RowEffectProps & { run: Run | undefined }) {
  if (run && isLive(run)) return <p class="rs-muted">The run is under way.</p>;
  if (run?.status !== 'succeeded') {
    return (
      <p class="rs-muted">
        <a href={`#lab-${lab}`}>Run the lab</a> to see this row’s effect here.
      </p>
    );
  }
  const row = run.rows.find((candidate) => candidate.name === name);
  if (!row) return <p class="rs-muted">This run has no such row.</p>;
  if (row.unavailable) return <p>Unavailable: {row.unavailable}</p>;
  return <Measured run={run} row={row} figures={figures} />;
}

/** One row of the run that the page holds: its key figures, and its ratios. */
export function RowEffect({ state, ...props }: RowEffectProps & { state: RunState | null }) {
  const names = state?.run.status === 'succeeded' ? rowNames(state) : [];
  return (
    <>
      <p class="rs-effect-title">
        {names.includes(props.row) ? <RowName names={names} name={props.row} /> : props.row}
      </p>
      <Body {...props} run={state?.run} />
    </>
  );
}
