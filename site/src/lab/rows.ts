// The names and cells of a result's rows.
import type { Column, Result, Row } from '../client/types';

/** A row is named by its first column. An unavailable one has no columns, and a `name` instead. */
export function rowName(row: Row, columns: readonly Column[]): string {
  const key = typeof row.unavailable === 'string' ? undefined : columns[0]?.key;
  return String(row[key ?? 'name']);
}

export function findRow({ rows, columns }: Result, name: string): Row | undefined {
  return rows.find((row) => rowName(row, columns) === name);
}

/** The row's value in each column. An unavailable row has only its name, in the first. */
export function cellsOf(row: Row, columns: readonly Column[]): unknown[] {
  return row.unavailable
    ? columns.map((_, at) => (at === 0 ? row.name : null))
    : columns.map(({ key }) => row[key]);
}
