import type { ComponentChildren } from 'preact';
import type { Result, Row } from '../client/types';
import { columnFor, formatQuantity, noteOn } from '../lab/format';
import { forestSpan } from '../lab/plots';
import { findRow, rowName } from '../lab/rows';
import { ComparisonLine } from './Forest';
import { RowName } from './parts';

export interface RowEffectProps {
  row: string;
  /** Column keys to show, besides those that the run compares. */
  figures: string[];
}

function RowFigures({ run, row, figures }: { run: Result; row: Row; figures: string[] }) {
  const keys = new Set([...figures, ...run.comparisons.map(({ metric }) => metric)]);
  const own = run.comparisons.filter((comparison) => comparison.row === rowName(row, run.columns));
  // The nearest baseline comes first: against it, this row's own change is all that differs.
  const baselines = run.rows
    .map((each) => rowName(each, run.columns))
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
                <ComparisonLine comparison={comparison} span={span} />
              </div>
            ))}
        </div>
      ))}
    </>
  );
}

interface Props extends RowEffectProps {
  run: Result;
  names: string[];
  /** Says whose numbers these are. */
  source: ComponentChildren;
}

/** One row of a run: its key figures, and its ratios. */
export function RowEffect({ row: name, figures, run, names, source }: Props) {
  const row = findRow(run, name);
  return (
    <>
      <p class="rs-effect-title">
        <RowName names={names} name={name} /> <span class="rs-muted">{source}</span>
      </p>
      {!row && <p class="rs-muted">This run has no such row.</p>}
      {row?.unavailable && <p>Unavailable: {row.unavailable}</p>}
      {row && !row.unavailable && <RowFigures run={run} row={row} figures={figures} />}
    </>
  );
}
