// A run over several values: its form, its address, its scales and its exports.
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { labIds, loadManifest } from '../../src/build/manifests';
import type { Comparison, VaryPoint } from '../../src/client/types';
import { curvesOf, ratioScale, valueScale } from '../../src/lab/curves';
import { repeatCommand, toCsv, toMarkdown } from '../../src/lab/exports';
import { draftOf } from '../../src/lab/params';
import { unusedIn, valuesIn, withDraft } from '../../src/lab/query';
import {
  VARY_PARAM,
  VARY_VALUES,
  describeAsked,
  formOf,
  parseForm,
  suggestValues,
  variable,
  wholeSeconds,
} from '../../src/lab/vary';
import { aRun } from './runs';

const SERVERS = loadManifest('three-servers');
const typed = (values: string, param = 'conns') => ({
  ...draftOf(SERVERS),
  [VARY_PARAM]: param,
  [VARY_VALUES]: values,
});

describe('the form', () => {
  test.each([
    ['1 64 1000', [1, 64, 1000]],
    ['64, 1, 1,000', [1, 64, 1000]],
    [' 1;64; 1,000,  ', [1, 64, 1000]],
    ['64,128,256', [64, 128, 256]],
    ['1,8, 64', [1, 8, 64]],
    ['1,64,1,000', 'Put a space between the values.'],
    ['1 2.5', 'Enter whole numbers from 1 to 2,000.'],
    ['1 2001', 'Enter whole numbers from 1 to 2,000.'],
    ['8 1 8', 'Enter each value once.'],
    ['', 'Enter 2 to 8 values.'],
    ['1 2 3 4 5 6 7 8 9', 'Enter 2 to 8 values.'],
  ])('reads “%s”', (text, expected) => {
    const { vary, errors } = parseForm(SERVERS, typed(text));
    expect(vary?.values ?? errors[VARY_VALUES]).toEqual(expected);
  });

  test('ignores the varied number’s own field, and a number that no longer applies', () => {
    const form = parseForm(SERVERS, { ...typed('1 2'), conns: 'x' });
    expect([form.errors, 'conns' in form.params]).toEqual([{}, false]);
    expect(parseForm(SERVERS, typed('x', 'rate_per_s'))).toMatchObject({ vary: null, errors: {} });
    const reuseport = loadManifest('reuseport');
    expect(variable(reuseport, draftOf(reuseport))).toEqual([]);
  });

  test('accepts what it suggests, for every number of every lab', () => {
    const tried = labIds()
      .map(loadManifest)
      .flatMap((lab) =>
        lab.presets.flatMap(({ params }) =>
          variable(lab, draftOf(lab, params)).map(([name, param]) => {
            const fields = { [VARY_PARAM]: name, [VARY_VALUES]: suggestValues(param) };
            return parseForm(lab, { ...draftOf(lab, params), ...fields });
          }),
        ),
      );
    expect(tried.length).toBeGreaterThan(20);
    expect(tried.filter(({ vary }) => !vary)).toEqual([]);
  });

  test('counts the time of every value', () => {
    const at = (duration_s: number) => wholeSeconds(SERVERS, { params: { duration_s } });
    const vary = { param: 'duration_s', values: [1, 5] };
    expect(wholeSeconds(SERVERS, { params: {}, vary })).toBe(at(1) + at(5));
  });

  test('comes back from a run, through an address', async () => {
    const values = fc.uniqueArray(fc.integer({ min: 1, max: 2000 }), {
      minLength: 2,
      maxLength: 8,
    });
    await fc.assert(
      fc.property(values, (values) => {
        const vary = { param: 'conns', values: values.toSorted((a, b) => a - b) };
        const draft = formOf(SERVERS, { params: { depth: 2 }, vary });
        const query = new URLSearchParams(`${withDraft(new URLSearchParams(), SERVERS, draft)}`);
        const read = { ...draftOf(SERVERS), ...valuesIn(query, SERVERS) };
        expect(parseForm(SERVERS, read)).toMatchObject({ vary, params: { depth: 2 } });
        expect(unusedIn(query, SERVERS, read)).toEqual([]);
      }),
    );
    const query = new URLSearchParams({ [VARY_PARAM]: 'mode' });
    expect(unusedIn(query, SERVERS, typed('', 'mode'))).toEqual([
      '“mode” cannot be varied with these settings.',
    ]);
  });
});

function aComparison(change: Partial<Comparison>): Comparison {
  const interval = { ratio: 2, low: 1.5, high: 2.5, pairs: 9, generator_bound: [] };
  const found = { verdict: 'better', finding: 'better' } as const;
  return { row: 'a', baseline: 'b', metric: 'rate', ...interval, ...found, ...change };
}

function aPoint(value: number, change: Partial<VaryPoint> = {}): VaryPoint {
  const empty = { headline: null, claims: [], plots: [], environment: {}, error: null };
  return { value, rows: [{ name: 'a', rate: value }], comparisons: [], ...empty, ...change };
}

describe('the curves', () => {
  test('lead with the headline’s, and have a gap where nothing was compared', () => {
    const of = (row: string, metric: string) => aComparison({ row, baseline: 'epoll', metric });
    const comparisons = [of('grpc', 'req_per_s'), of('uring', 'p99_us'), of('uring', 'req_per_s')];
    const points = [aPoint(1, { comparisons }), aPoint(2), aPoint(3, { comparisons })];
    const vary = { param: 'conns', values: [1, 2, 3], points };
    const { leading, others } = curvesOf(aRun({ vary }), vary, SERVERS);
    expect(leading.map(({ row, at }) => [row, ...at.map(({ value }) => value)])).toEqual([
      ['uring', 1, 3],
      ['grpc', 1, 3],
    ]);
    expect(others).toMatchObject([{ metric: 'p99_us' }]);
  });

  test('hold every value and interval, with 1 marked and no labels that touch', async () => {
    const values = fc.uniqueArray(fc.nat(1e6), { minLength: 2, maxLength: 8 });
    const ends = fc.array(fc.double({ min: 0, max: 1e4, noNaN: true }), { minLength: 1 });
    await fc.assert(
      fc.property(values, ends, (values, ends) => {
        const at = ends.map((low) => ({ value: 1, comparison: aComparison({ low, high: low }) }));
        const [x, y] = [valueScale(values), ratioScale({ ...aComparison({}), at })];
        for (const place of [...values.map(x.at), ...ends.map(y.at)]) {
          expect(Math.abs(place - 50)).toBeLessThan(50.001);
        }
        expect(y.ticks[0]?.label).toBe('1×');
        expect(new Set(y.ticks.map(({ label }) => label)).size).toBe(y.ticks.length);
      }),
    );
  });
});

test('the exports have every value, and why one has no rows', () => {
  const error = { kind: 'lab_failed', code: '', message: 'No memory.' } as const;
  const failed = aPoint(1000, { rows: [], error: { ...error, diagnostics: [] } });
  const vary = { param: 'conns', values: [8, 1000], points: [aPoint(8), failed] };
  const run = aRun({ params: { conns: 8, depth: 2 }, vary });
  expect(repeatCommand(run)).toBe('ringside run a-lab --vary conns=8,1000 --set depth=2');
  const records = toCsv(run, 'url').trim().split('\r\n');
  expect(records.map((record) => record.split(',').slice(0, 4).join())).toEqual([
    'vary.conns,name,rate,unavailable',
    '8,a,8,',
    '1000,,,No memory.',
  ]);
  expect(toMarkdown(run, 'url')).toMatch(/## conns = 8\n\n\| Server[^#]+## conns = 1000\n\nNo m/);
  expect(describeAsked(SERVERS, run)).toBe('Connections 8 / 1,000, Pipelining depth 2');
});
