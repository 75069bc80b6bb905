// What a finished run leads with, and how its numbers are written.
import { expect, test } from 'vitest';
import { loadRecording } from '../../src/build/recordings';
import type { Column, Comparison } from '../../src/client/types';
import { announceWatch } from '../../src/lab/announce';
import { boundOf, leadingMetrics, pictured, shownFinding } from '../../src/lab/comparisons';
import { toMarkdown } from '../../src/lab/exports';
import { formatCell, formatQuantity, withScaledTimes } from '../../src/lab/format';
import { initialState } from '../../src/lab/run-state';
import { placeColumns } from '../../src/lab/summary-columns';
import { aRun } from './runs';

const LATENCY: Column = { key: 'p99_us', label: 'p99', type: 'number', unit: 'µs', digits: 0 };

function ratio(row: string, baseline: string, metric: string, limited: string[] = []): Comparison {
  const figures = { ratio: 2, low: 1.5, high: 2.5, pairs: 9, verdict: 'better' } as const;
  return { row, baseline, metric, ...figures, finding: 'better', generator_bound: limited };
}

test.each([
  [9999, '9,999 µs'],
  [12_340, '12.3 ms'],
  [729_810, '730 ms'],
  [12_000_000, '12.0 s'],
])('%i µs is written %s', (value, text) => {
  expect(formatQuantity(value, LATENCY).replace('\u00a0', ' ')).toBe(text);
});

test('once one cell of a column needs a larger unit, every cell names its own', () => {
  expect(withScaledTimes(LATENCY, [{ p99_us: 400 }])).toBe(LATENCY);
  const scaled = withScaledTimes(LATENCY, [{ p99_us: 400 }, { p99_us: 729_810 }]);
  expect(scaled.unit).toBeNull();
  expect([400, 729_810, null].map((value) => formatCell(value, scaled))).toEqual([
    '400\u00a0µs',
    '730\u00a0ms',
    '—',
  ]);
});

test('the picture has each row once, against its most used baseline', () => {
  const comparisons = [ratio('c', 'b', 'x'), ratio('b', 'a', 'x'), ratio('c', 'a', 'x')];
  const shown = pictured(aRun({ comparisons: [...comparisons, ratio('d', 'c', 'x')] }));
  expect(shown.map(({ row, baseline }) => row + baseline)).toEqual(['ba', 'ca', 'dc']);
});

test('CPU time leads where the generator limited a rate, and the ratio is then a bound', () => {
  const metrics = (limited: string[]) =>
    leadingMetrics(
      aRun({
        comparisons: [
          ratio('a', 'b', 'req_per_s', limited),
          ratio('a', 'b', 'cpu_us_per_req'),
          ratio('a', 'b', 'p99_us'),
        ],
      }),
    );
  expect(metrics([])).toEqual(['req_per_s', 'cpu_us_per_req']);
  expect(metrics(['b'])).toEqual(['cpu_us_per_req', 'req_per_s']);
  const bounds = [[], ['a'], ['b'], ['a', 'b']].map((names) => boundOf(ratio('a', 'b', '', names)));
  expect(bounds).toEqual([null, 'at_least', 'at_most', 'both']);
});

test('a finding that a faster generator might overturn is not shown', () => {
  const shown = (finding: Comparison['finding'], limited: string[]) =>
    shownFinding({ ...ratio('a', 'b', '', limited), finding });
  expect([shown('better', ['a']), shown('worse', ['b']), shown('equivalent', [])]).toEqual([
    'better',
    'worse',
    'equivalent',
  ]);
  const open = [shown('worse', ['a']), shown('equivalent', ['b']), shown('better', ['a', 'b'])];
  expect(new Set(open)).toEqual(new Set(['generator_bound']));
});

test.each(['three-servers', 'poll-matrix', 'network-path', 'accept-backlog', 'seccomp-gate'])(
  'on either screen, each column of %s is in one table',
  (lab) => {
    const recording = loadRecording(lab);
    const columns = recording.columns.slice(1);
    const { summary, details } = placeColumns(recording, columns);
    for (const other of ['wide', 'narrow']) {
      const shown = [...summary, ...details].filter(({ screens }) => screens !== other);
      expect(shown.map(({ key }) => key).sort()).toEqual(columns.map(({ key }) => key).sort());
    }
    expect(summary.filter(({ screens }) => screens !== 'wide').length).toBeLessThanOrEqual(3);
  },
);

test('the headline leads the Markdown export and the announcement', () => {
  const run = aRun({ status: 'succeeded', headline: 'a has *twice* b’s rate.' });
  expect(toMarkdown(run, '')).toMatch(/^# A lab\n\na has \\\*twice\\\* b’s rate\.\n/);
  const heard = announceWatch({ state: initialState(run), reconnecting: false, lost: null });
  expect(heard).toBe('Run finished. a has *twice* b’s rate.');
});
