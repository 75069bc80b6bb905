// How numbers, times, statuses and verdicts are written for the reader.
import type {
  Claim,
  Column,
  Comparison,
  Recording,
  Result,
  Row,
  RunError,
  Scalar,
  Status,
} from '../client/types';

export const NO_VALUE = '—';

// The prose is English, and the static HTML must match what the browser would render.
const LOCALE = 'en-US';
const formats = new Map<number | null, Intl.NumberFormat>();

/** With `digits`, exactly that many decimals; without, up to three. */
export function formatNumber(value: number, digits: number | null = null): string {
  let format = formats.get(digits);
  if (!format) {
    format = new Intl.NumberFormat(
      LOCALE,
      digits === null ? {} : { minimumFractionDigits: digits, maximumFractionDigits: digits },
    );
    formats.set(digits, format);
  }
  return format.format(value);
}

/** A column that `withScaledTimes` has changed, whose cells each have their own unit. */
export interface ShownColumn extends Column {
  cellUnit?: string;
}

export type Interval = Pick<Comparison, 'ratio' | 'low' | 'high'>;

const TIME_UNITS = ['ns', 'µs', 'ms', 's'];
/** From here on, a time reads better in a larger unit. */
const LONG_TIME = 10_000;

function isLongTime(value: unknown, unit: string | null | undefined): value is number {
  return (
    typeof value === 'number' && value >= LONG_TIME && TIME_UNITS.slice(0, -1).includes(`${unit}`)
  );
}

/** As 730 ms or 12.4 s. */
function formatLongTime(value: number, unit: string): string {
  const larger = TIME_UNITS[TIME_UNITS.indexOf(unit) + 1] ?? '';
  const scaled = value / 1000;
  if (isLongTime(scaled, larger)) return formatLongTime(scaled, larger);
  return withUnit(formatNumber(scaled, scaled < 100 ? 1 : 0), larger);
}

/** Moves the unit from a column's heading to its cells, if any of them needs a larger one. */
export function withScaledTimes<Shown extends Column>(column: Shown, rows: readonly Row[]) {
  const { key, unit } = column;
  const scales = unit && rows.some((row) => isLongTime(row[key], unit));
  return scales ? { ...column, unit: null, cellUnit: unit } : column;
}

export function formatCell(value: unknown, column?: ShownColumn): string {
  if (column?.cellUnit) return formatQuantity(value, { ...column, unit: column.cellUnit });
  return formatValue(value, column);
}

function formatValue(value: unknown, column?: Column): string {
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'number') return NO_VALUE;
  const digits = column?.digits ?? null;
  // Rounding a small count to zero would say that the thing never happened.
  const smallest = 10 ** -(digits ?? 3);
  if (value > 0 && value < smallest / 2) return `<${formatNumber(smallest, digits)}`;
  return formatNumber(value, digits);
}

export function formatQuantity(value: unknown, column?: Column): string {
  const unit = typeof value === 'number' ? column?.unit : null;
  if (unit && isLongTime(value, unit)) return formatLongTime(value, unit);
  return withUnit(formatValue(value, column), unit);
}

export function formatFact(value: Scalar): string {
  return typeof value === 'number' ? formatNumber(value) : String(value);
}

export function withUnit(text: string, unit: string | null | undefined): string {
  return unit ? `${text}${unit === '%' ? '' : '\u00a0'}${unit}` : text;
}

export function formatRatio(ratio: number): string {
  const digits = ratio < 0.1 ? 3 : ratio < 10 ? 2 : ratio < 100 ? 1 : 0;
  return formatCell(ratio, { key: '', label: '', type: 'number', digits });
}

export function formatInterval({ low, high }: Interval): string {
  return `${formatRatio(low)} to ${formatRatio(high)}`;
}

export function formatDuration(seconds: number): string {
  return seconds < 90 ? `${Math.max(1, Math.round(seconds))} s` : `${Math.round(seconds / 60)} min`;
}

/** A refusal's message, which says when to try again if the backend knows. */
export function withRetry(message: string, retryAfterS: number | null | undefined): string {
  if (!retryAfterS || /try again/i.test(message)) return message;
  return `${message} Try again in about ${formatDuration(retryAfterS)}.`;
}

export function formatTime(iso: string): string {
  return new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
}

export function formatMoment(iso: string): string {
  return new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
}

/** In UTC, so that the build and every browser agree on the day. */
export function formatDay(iso: string): string {
  return new Date(iso).toLocaleDateString('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
}

/** Hosts with one CPU name can differ threefold in what a system call costs, so that is named. */
export function describeMachine(environment: Result['environment']): string {
  const { cpu, hypervisor, kernel, syscall_ns: syscallNs } = environment;
  const syscalls = syscallNs ? `, ${formatFact(syscallNs)}\u00a0ns a system call` : '';
  return `${String(cpu)}${hypervisor ? ' (virtual machine)' : ''}, Linux ${String(kernel)}${syscalls}`;
}

export function describeRecording({ ended_at, environment }: Recording): string {
  return `Recorded ${formatDay(ended_at)} on ${describeMachine(environment)}`;
}

export function columnTitle(column: Column): string {
  return column.unit ? `${column.label} (${column.unit})` : column.label;
}

export function columnFor(columns: readonly Column[], key: string): Column {
  return columns.find((column) => column.key === key) ?? { key, label: key, type: 'number' };
}

/** The remark on a cell. A missing value always has one, so that it never reads as a zero. */
export function noteOn(row: Row, key: string): string | undefined {
  if (row.unavailable) return undefined;
  return row.notes?.[key] ?? (row[key] == null ? 'Not measured.' : undefined);
}

export const STATUS_WORDS: Record<Status, string> = {
  queued: 'Queued',
  running: 'Running',
  succeeded: 'Finished',
  failed: 'Failed',
  cancelled: 'Cancelled',
};

export const VERDICT_WORDS: Record<Claim['verdict'], string> = {
  held: 'held',
  did_not_hold: 'did not hold',
  too_close: 'too close to call',
};

/** As "4 held, 1 too close to call". */
export function describeVerdicts(claims: readonly Claim[]): string {
  return Object.entries(VERDICT_WORDS)
    .map(([verdict, words]) => [claims.filter((claim) => claim.verdict === verdict).length, words])
    .flatMap(([count, words]) => (count ? `${count} ${words}` : []))
    .join(', ');
}

const ERROR_TITLES: Record<RunError['kind'], string> = {
  unsupported_host: 'This host cannot run the lab',
  lab_failed: 'The lab failed',
  timeout: 'The run passed its deadline',
  internal: 'A fault in Ringside ended the run',
};

export function errorTitle({ kind, code }: RunError): string {
  if (code === 'interrupted') return 'Ringside was stopped during the run';
  return code === 'engine' ? 'The container engine failed' : ERROR_TITLES[kind];
}
