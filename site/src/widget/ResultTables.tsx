import type { Column, Result, Row } from '../client/types';
import { formatCell, noteOn } from '../lab/format';
import { rowName } from '../lab/rows';
import { RowName, Table } from './parts';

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

export function ColumnHeads({ columns }: { columns: readonly Column[] }) {
  return (
    <>
      {columns.map(({ label, unit, type, help }) => (
        <th scope="col" class={`rs-${type}`} title={help ?? undefined}>
          {label}
          {unit && <span class="rs-unit"> {unit}</span>}
        </th>
      ))}
    </>
  );
}

export function Cells(props: { row: Row; columns: readonly Column[]; notes: string[] }) {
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

/** The columns after the first, which names the row, split into the main and detail tables. */
export function splitColumns(columns: readonly Column[]) {
  const rest = columns.slice(1);
  return [
    { label: 'Results', columns: rest.filter(({ detail }) => !detail) },
    { label: 'Details', columns: rest.filter(({ detail }) => detail) },
  ].filter((table) => table.columns.length > 0);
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
  explained?: boolean;
}

/** A run's rows. No cell is marked as the best, since raw numbers differ by chance. */
export function ResultTables({ run, names, explained = true }: Props) {
  const longText = run.columns.slice(1).filter((column) => hasLongText(column, run.rows));
  const tables = splitColumns(run.columns.filter((column) => !longText.includes(column)));
  const notes = notesOf(
    run.rows,
    tables.flatMap(({ columns }) => columns),
  );
  const meanings = run.columns.filter(({ help }) => help);
  return (
    <div class="rs-section">
      {tables.map(({ label, columns }) => (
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
      ))}
      <Notes notes={notes} />
      {longText.map((column) => (
        <Sentences column={column} run={run} names={names} />
      ))}
      {explained && meanings.length > 0 && (
        <details>
          <summary>What the columns mean</summary>
          <dl class="rs-facts">
            {meanings.map(({ label, help }) => (
              <div>
                <dt>{label}</dt>
                <dd>{help}</dd>
              </div>
            ))}
          </dl>
        </details>
      )}
    </div>
  );
}
