// Expands the standard columns that a manifest refers to, as the backend's catalogue/columns.py does.
import type { Column } from '../client/types';

/** A standard column's key, or `*` for all that the list does not name, and fields to change. */
type Reference = { standard: string; except?: string[] } & Record<string, unknown>;
export type ColumnEntry = Column | Reference;

export function expandColumns(entries: ColumnEntry[], standard: Column[]): Column[] {
  const named = entries.map((entry) => ('standard' in entry ? entry.standard : entry.key));
  return entries.flatMap((entry) => {
    if (!('standard' in entry)) return entry;
    const { standard: wanted, except = [], ...changes } = entry;
    const unknown = (wanted === '*' ? except : [wanted]).find(
      (name) => !standard.some(({ key }) => key === name),
    );
    if (unknown !== undefined) throw new Error(`"${unknown}" is not in labs/columns.json.`);
    const leftOut = [...named, ...except];
    return standard
      .filter(({ key }) => (wanted === '*' ? !leftOut.includes(key) : key === wanted))
      .map((column) => {
        const fields = Object.entries({ ...column, ...changes });
        return Object.fromEntries(fields.filter(([, value]) => value !== null)) as object as Column;
      });
  });
}
