import type { Column, Result, Row } from '../client/types';
import { formatCell, noteOn, withScaledTimes } from '../lab/format';
import { rowName } from '../lab/rows';
import { placeColumns, type PlacedColumn } from '../lab/summary-columns';
import { Fold, RowName, Table } from './parts';

/** Longer text would stretch a table out of view. */
const MAX_CELL_LENGTH = 40;

function hasLongText({ key }: Column, rows: readonly Row[]): boolean {
  return rows.some(
    ({ [key]: value }) => typeof value === 'string' && value.length > MAX_CELL_LENGTH,
  );
}

/** The distinct notes on some cells. A note's place in the list is its number. */
export function notesOf(rows: readonly Row[], columns: readonly Column[]): string[] {
  const notes = rows.flatMap((row) => columns.flatMap(({ key }) => noteOn(row, key) ?? []));
  return [...new Set(notes)];
}

export function ColumnHeads({ columns }: { columns: readonly PlacedColumn[] }) {
  return (
    <>
      {columns.map(({ label, unit, type, help, screens }) => (
        <th scope="col" class={`rs-${type}`} title={help ?? undefined} data-screens={screens}>
          {label}
          {unit && <span class="rs-unit"> {unit}</span>}
        </th>
      ))}
    </>
  );
}

export function Cells(props: { row: Row; columns: readonly PlacedColumn[]; notes: string[] }) {
  const { row, columns, notes } = props;
  if (row.unavailable) {
    return (
      <td class="rs-unavailable" colSpan={columns.length}>
        Unavailable: {row.unavailable}
      </td>
    );
  }
  return (
    <>
      {columns.map((column) => {
        const note = noteOn(row, column.key);
        return (
          <td
            class={hasLongText(column, [row]) ? 'rs-sentence' : `rs-${column.type}`}
            data-column={column.key}
            data-screens={column.screens}
          >
            <span>{formatCell(row[column.key], column)}</span>
            {note && (
              <sup title={note}>
                <span class="sr-only">, note </span>
                {notes.indexOf(note) + 1}
              </sup>
            )}
          </td>
        );
      })}
    </>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (notes.length === 0) return null;
  return (
    <ol class="rs-notes" aria-label="Notes">
      {notes.map((note) => (
        <li>{note}</li>
      ))}
    </ol>
  );
}

function Sentences({ column, run, names }: { column: Column; run: Result; names: string[] }) {
  return (
    <div class="rs-sentences" role="group" aria-label={column.label}>
      <p>{column.label}</p>
      <dl class="rs-facts">
        {run.rows.map((row) => (
          <div data-row={rowName(row, run.columns)}>
            <dt>
              <RowName names={names} name={rowName(row, run.columns)} />
            </dt>
            <dd data-column={column.key}>
              <span>{formatCell(row[column.key], column)}</span>{' '}
              <span class="rs-muted">{row.unavailable ?? noteOn(row, column.key)}</span>
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

interface Props {
  run: Result;
  names: string[];
}

function layOut(run: Result) {
  const rest = run.columns.slice(1).map((column) => withScaledTimes(column, run.rows));
  const longText = rest.filter((column) => hasLongText(column, run.rows));
  const others = rest.filter((column) => !longText.includes(column));
  return { longText, ...placeColumns(run, others) };
}

function RowsTable(props: Props & { label: string; columns: PlacedColumn[] }) {
  const { run, names, label, columns } = props;
  if (columns.length === 0) return null;
  const notes = notesOf(run.rows, columns);
  const onlyOnPhones = columns.every(({ screens }) => screens === 'narrow');
  return (
    <div class="rs-rows" data-screens={onlyOnPhones ? 'narrow' : undefined}>
      <Table label={label} class="rs-results">
        <thead>
          <tr>
            <ColumnHeads columns={[...run.columns.slice(0, 1), ...columns]} />
          </tr>
        </thead>
        <tbody>
          {run.rows.map((row) => (
            <tr data-row={rowName(row, run.columns)}>
              <th scope="row">
                <RowName names={names} name={rowName(row, run.columns)} />
              </th>
              <Cells row={row} columns={columns} notes={notes} />
            </tr>
          ))}
        </tbody>
      </Table>
      <Notes notes={notes} />
    </div>
  );
}

/** A run's rows. No cell is marked as the best, since raw numbers differ by chance. */
export function SummaryTable(props: Props) {
  const { summary, longText } = layOut(props.run);
  return (
    <>
      <RowsTable {...props} label="Results" columns={summary} />
      {longText.map((column) => (
        <Sentences column={column} {...props} />
      ))}
    </>
  );
}

/** The columns that the summary leaves out, and what every column means. */
export function DetailTable(props: Props) {
  const { details } = layOut(props.run);
  const meanings = props.run.columns.filter(({ help }) => help);
  if (details.length + meanings.length === 0) return null;
  return (
    <Fold title="Details">
      <RowsTable {...props} label="Details" columns={details} />
      <dl class="rs-facts">
        {meanings.map(({ label, help }) => (
          <div>
            <dt>{label}</dt>
            <dd>{help}</dd>
          </div>
        ))}
      </dl>
    </Fold>
  );
}
