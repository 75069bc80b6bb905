import { expect, test } from 'vitest';
import type { Axis, Column, Sample } from '../../src/client/types';
import { formatCell } from '../../src/lab/format';
import { fits, forestPosition, ninesLabel, phaseBands, toAxis } from '../../src/lab/plots';

const percentiles: Axis = { label: '', scale: 'percentile' };

test('each nine takes the same room on a percentile axis', () => {
  expect(toAxis(percentiles, 90)).toBeCloseTo(1);
  expect(toAxis(percentiles, 99.99)).toBeCloseTo(4);
  expect([Math.log10(2), 1, 3].map(ninesLabel)).toEqual(['p50', 'p90', 'p99.9']);
});

test('an axis has no place for what would be infinitely far', () => {
  expect([0, 99.9, 100].map((value) => fits(percentiles, value))).toEqual([true, true, false]);
  expect(fits({ label: '', scale: 'log' }, 0)).toBe(false);
});

test('half and double lie equally far from 1, and more than that stops at the edge', () => {
  expect([0, 0.5, 1, 2, 30].map((ratio) => forestPosition(ratio, 2))).toEqual([0, 0, 50, 100, 100]);
  expect(forestPosition(1.2, 2) - 50).toBeCloseTo(50 - forestPosition(1 / 1.2, 2));
});

test('warm-up samples, and no others, lie in the warm-up band', () => {
  const phases = ['warmup', 'warmup', 'measure', 'measure'] as const;
  const samples = phases.map((phase, at): Sample => ({ name: 'a', t_s: at, progress: 0, phase }));
  expect(phaseBands(samples)).toEqual([{ from: 0, to: 1.5, label: 'warm-up, not counted' }]);
});

test('neither a missing value nor a tiny one reads as zero', () => {
  const column: Column = { key: 'k', label: '', type: 'number', digits: 2 };
  expect([null, 0.001, 0, 1234.567].map((value) => formatCell(value, column))).toEqual([
    '—',
    '<0.01',
    '0.00',
    '1,234.57',
  ]);
});
