// A run as JSON, CSV and Markdown, and the command that repeats it.
import type { Result, Row, Run } from '../client/types';
import { resultAt } from './curves';
import {
  VERDICT_WORDS,
  columnFor,
  columnTitle,
  formatCell,
  formatInterval,
  formatRatio,
  noteOn,
} from './format';
import { cellsOf, rowName } from './rows';
import type { Asked } from './vary';

function shellWord(word: string): string {
  return /^[\w.,:=+@%/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Names every parameter, so that the command means the same after a default changes. */
export function repeatCommand(
  run: Asked & Pick<Run, 'lab'> & Partial<Pick<Run, 'environment'>>,
): string {
  const { lab, params, vary, environment } = run;
  // `ringside compare` is no lab, and records its own.
  if (typeof environment?.command === 'string') return environment.command;
  if (lab === 'exercise') return `ringside check ${shellWord(String(params.exercise))} FILE`;
  const settings = Object.entries(params).flatMap(([name, value]) =>
    name === vary?.param
      ? ['--vary', `${name}=${vary.values.join()}`]
      : ['--set', `${name}=${value}`],
  );
  return ['ringside', 'run', lab, ...settings].map(shellWord).join(' ');
}

export function toJson(run: Run, url: string): string {
  const exported = { command: repeatCommand(run), url, ...run, cancel_token: undefined };
  return `${JSON.stringify(exported, null, 2)}\n`;
}

function csvField(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'string') return '';
  // A spreadsheet evaluates a cell that starts like a formula, even a quoted one.
  const text = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One record per row and varied value, unrounded. The command is a column, since CSV has no comments. */
export function toCsv(run: Run, url: string): string {
  const keys = run.columns.map(({ key }) => key);
  const warnings = run.warnings.map(({ message }) => message).join(' ');
  const { vary } = run;
  const rows = vary
    ? vary.points.flatMap(({ value, rows, error }) =>
        (error ? [{ unavailable: error.message }] : rows).map((row: Row) => ({ at: [value], row })),
      )
    : run.rows.map((row) => ({ at: [], row }));
  const records = rows.map(({ at, row }) => [
    ...at,
    ...cellsOf(row, run.columns),
    row.unavailable,
    Object.entries(row.notes ?? {})
      .map(([key, note]) => `${key}: ${note}`)
      .join(' '),
    warnings,
    repeatCommand(run),
    url,
  ]);
  const varied = vary ? [`vary.${vary.param}`] : [];
  return [[...varied, ...keys, 'unavailable', 'notes', 'warnings', 'command', 'url'], ...records]
    .map((record) => `${record.map(csvField).join(',')}\r\n`)
    .join('');
}

/** Makes text inert inside a line: no markup, table cell, HTML or automatic link. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\`*_[\]<>|&~#$@]|:(?=\/\/)|(?<=www)\./gi, '\\$&');
}

function markdownTable(head: string[], rows: string[][], numeric: boolean[] = []): string {
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  const rule = line(head.map((_, index) => (numeric[index] ? '---:' : '---')));
  const [first = '', ...rest] = [head, ...rows].map((cells) => line(cells.map(escapeMarkdown)));
  return [first, rule, ...rest].join('\n');
}

function markdownSection(heading: string, head: string[], rows: string[][]): string[] {
  return rows.length > 0 ? [heading, markdownTable(head, rows)] : [];
}

function fenced(code: string): string {
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}sh\n${code}\n${fence}`;
}

/** A result's table, and its sections at this level of heading. */
function resultBlocks(run: Result, level: string): string[] {
  const notes = run.rows.flatMap((row) => {
    const name = rowName(row, run.columns);
    if (row.unavailable) return [[name, 'Unavailable', row.unavailable]];
    return run.columns.flatMap(({ key, label }) => {
      const note = noteOn(row, key);
      return note ? [[name, label, note]] : [];
    });
  });
  return [
    markdownTable(
      run.columns.map(columnTitle),
      run.rows.map((row) =>
        cellsOf(row, run.columns).map((cell, at) => formatCell(cell, run.columns[at])),
      ),
      run.columns.map(({ type }) => type === 'number'),
    ),
    ...markdownSection(`${level} Notes`, ['Row', 'About', 'Note'], notes),
    ...warningBlocks(run),
    ...markdownSection(
      `${level} Ratios`,
      ['Row', 'Baseline', 'Metric', 'Ratio', '95% interval', 'Pairs', 'Finding'],
      run.comparisons.map((comparison) => [
        comparison.row,
        comparison.baseline,
        columnFor(run.columns, comparison.metric).label,
        formatRatio(comparison.ratio),
        formatInterval(comparison),
        String(comparison.pairs),
        comparison.finding +
          (comparison.generator_bound.length ? ', limited by the generator' : ''),
      ]),
    ),
    ...markdownSection(
      `${level} Claims`,
      ['Claim', 'Verdict', 'Evidence'],
      run.claims.map(({ text, verdict, evidence }) => [text, VERDICT_WORDS[verdict], evidence]),
    ),
  ];
}

function warningBlocks({ warnings }: Result): string[] {
  const rows = warnings.map(({ code, message }) => [code, message]);
  return markdownSection('## Warnings', ['Code', 'Message'], rows);
}

export function toMarkdown(run: Run, url: string): string {
  const { vary } = run;
  const points = vary?.points.flatMap((point) => [
    `## ${escapeMarkdown(vary.param)} = ${point.value}`,
    ...(point.error
      ? [escapeMarkdown(point.error.message)]
      : resultBlocks(resultAt(run, vary, point), '###')),
  ]);
  const blocks = [
    `# ${escapeMarkdown(run.title)}`,
    ...(run.headline ? [escapeMarkdown(run.headline)] : []),
    `[This run](<${url}>) ended at ${escapeMarkdown(run.ended_at ?? 'an unknown time')}. To repeat it:`,
    fenced(repeatCommand(run)),
    ...(points ? [...points, ...warningBlocks(run)] : resultBlocks(run, '##')),
    ...markdownSection(
      '## Environment',
      ['Fact', 'Value'],
      Object.entries(run.environment).map(([name, value]) => [name, String(value)]),
    ),
  ];
  return `${blocks.join('\n\n')}\n`;
}

export const FORMATS = [
  { label: 'JSON', extension: 'json', mime: 'application/json', write: toJson },
  { label: 'CSV', extension: 'csv', mime: 'text/csv', write: toCsv },
  { label: 'Markdown', extension: 'md', mime: 'text/markdown', write: toMarkdown },
] as const;
