// A lab whose first column is not `name`, and which has a `name` column that means something else.
import { parse } from 'csv-parse/sync';
import { h, type VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { expect, test } from 'vitest';
import { figureText } from '../../src/build/figures';
import { announceWatch } from '../../src/lab/announce';
import { toCsv, toMarkdown } from '../../src/lab/exports';
import { initialState, rowNames } from '../../src/lab/run-state';
import { SummaryTable } from '../../src/widget/ResultTables';
import { RowEffect } from '../../src/widget/RowEffect';
import { SideBySide } from '../../src/widget/SideBySide';
import { aRun } from './runs';

const NAMES = ['small', 'large', 'huge'];
const RATIO = {
  metric: 'rate',
  ratio: 2,
  low: 1.5,
  high: 2.5,
  pairs: 9,
  verdict: 'better',
  finding: 'better',
} as const;
const run = aRun({
  status: 'succeeded',
  columns: [
    { key: 'pipe', label: 'Pipe', type: 'text' },
    { key: 'name', label: 'Call', type: 'text' },
    { key: 'rate', label: 'Rate', type: 'number' },
    { key: 'why', label: 'Why', type: 'text' },
  ],
  rows: [
    { pipe: 'small', name: 'write', rate: 1, why: 'A long explanation. '.repeat(3) },
    { pipe: 'large', name: 'write', rate: 2, why: null, notes: { why: 'Unknown.' } },
    { name: 'huge', unavailable: 'Over the limit.' },
  ],
  comparisons: [{ row: 'large', baseline: 'small', ...RATIO, generator_bound: [] }],
});

function shown<Props>(view: VNode<Props>, pattern: RegExp): string[] {
  return [...renderToString(view).matchAll(pattern)].map(([, found = '']) => found);
}
const ROW_LABEL = /class="rs-swatch"[^>]*><\/span>([^<]*)/g;

test('the first column names the rows of tables, and their colours in charts', () => {
  expect(rowNames({ run })).toEqual(NAMES);
  const tables = h(SummaryTable, { run, names: NAMES });
  // Once in the table, and once in the list of long texts.
  expect(shown(tables, ROW_LABEL)).toEqual([...NAMES, ...NAMES]);
  expect(shown(tables, /data-row="(.*?)"/g)).toEqual([...NAMES, ...NAMES]);
});

test('two runs side by side are paired by it, whatever its key in each', () => {
  const other = aRun({ status: 'succeeded', rows: [{ name: 'large', rate: 3 }] });
  const view = h(SideBySide, { runs: [other, run], names: NAMES, manifests: [] });
  // Once among the ratios, and then in the table.
  expect(shown(view, ROW_LABEL)).toEqual(['large', 'large', 'small', 'huge']);
  expect(shown(view, /data-column="rate"><span>(.*?)</g)).toEqual(['3', '2', '1']);
  expect(shown(view, /data-column="(pipe)"/g)).toEqual([]);
});

test('prose finds a row and its ratios by it', () => {
  const effect = h(RowEffect, { row: 'large', figures: [], run, names: NAMES, source: '' });
  expect(shown(effect, /data-column="rate">(.*?)</g)).toEqual(['2']);
  expect(shown(effect, /data-baseline="(.*?)"/g)).toEqual(['small']);
  const recording = { ...run, preset: { id: 'default', title: '' }, ended_at: '' };
  expect(figureText(recording, { row: 'large', metric: 'rate' })).toBe('2');
});

test('exports and announcements name every row by it, an unavailable one too', () => {
  const records = parse<{ pipe: string }>(toCsv(run, ''), { columns: true });
  expect(records.map(({ pipe }) => pipe)).toEqual(NAMES);
  const markdown = toMarkdown(run, '');
  expect(markdown).toContain('| huge | — | — | — |');
  expect(markdown).toContain(
    '| large | Why | Unknown. |\n| huge | Unavailable | Over the limit. |',
  );
  const heard = (change: object) =>
    announceWatch({ state: initialState({ ...run, ...change }), reconnecting: false, lost: null });
  expect(heard({})).toBe('Run finished. Rate: small 1; large 2; huge unavailable.');
  expect(heard({ chart: null })).toBe('Run finished. Rows: small, large, huge.');
});
