// Which columns go in a run's summary table, and which under its details.
import type { Column, Result } from '../client/types';
import { leadingMetrics } from './comparisons';

/** A phone has room for three columns beside the row's name. */
const ON_A_PHONE = ['req_per_s', 'p99_us', 'errors'];

/** A column, and the screens on which one table shows it. */
export interface PlacedColumn extends Column {
  screens?: 'wide' | 'narrow' | undefined;
}

function onAPhone(columns: readonly Column[], wide: Column[]): Column[] {
  const usual = columns.filter(({ key }) => ON_A_PHONE.includes(key));
  if (usual.some(({ key }) => key === ON_A_PHONE[0])) return usual;
  const others = wide.filter((column) => !usual.includes(column));
  return [...others.slice(0, ON_A_PHONE.length - usual.length), ...usual];
}

/** `columns` are those after the first. Each is in exactly one of the two tables on any screen. */
export function placeColumns(run: Result, columns: readonly Column[]) {
  const leading = leadingMetrics(run);
  const repeatsParameter = ({ key }: Column) =>
    key in run.params && run.rows.every((row) => row.unavailable ?? row[key] === run.params[key]);
  const wide = columns.filter(
    (column) => leading.includes(column.key) || !(column.detail || repeatsParameter(column)),
  );
  const narrow = run.comparisons.length > 0 ? onAPhone(columns, wide) : onAPhone(wide, wide);
  const table = (summary: boolean): PlacedColumn[] =>
    columns.flatMap((column) => {
      const [inWide, inNarrow] = [wide, narrow].map((some) => some.includes(column) === summary);
      if (!inWide && !inNarrow) return [];
      return { ...column, screens: inWide === inNarrow ? undefined : inWide ? 'wide' : 'narrow' };
    });
  return { summary: table(true), details: table(false) };
}
