import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { backendUrl } from '../../src/build/backend-url';
import { expandColumns } from '../../src/build/columns';
import { figureText } from '../../src/build/figures';
import { findClaim, findPreset, labIds, loadManifest, presetsOf } from '../../src/build/manifests';
import { loadRecording, misfits, type RecordingFile } from '../../src/build/recordings';
import { rowName } from '../../src/lab/rows';
import type { Column, Manifest, Recording } from '../../src/client/types';
import { colourVariable } from '../../src/widget/parts';
import { aRun } from './runs';

test.each(labIds())('every preset of %s has a recording that fits and judges its claims', (id) => {
  const manifest = loadManifest(id);
  const judged = presetsOf(manifest).flatMap((preset) => loadRecording(id, preset.id).claims);
  expect(new Set(judged.map((claim) => claim.id))).toEqual(
    new Set(manifest.claims.map((claim) => claim.id)),
  );
});

test.each(labIds())('each row of %s has a colour of its own', (id) => {
  const { rows, columns } = loadRecording(id, 'default');
  const names = [...new Set(rows.map((row) => rowName(row, columns)))];
  expect(new Set(names.map((name) => colourVariable(names, name))).size).toBe(names.length);
});

const path = `${REPOSITORY_ROOT}/site/src/recordings/three-servers/default.json`;
const first = <T>(items: T[]) => items[0] as T;
const edits: [string, (lab: Manifest) => unknown, string[]][] = [
  ['a default', (lab) => Object.assign(lab.params.depth ?? {}, { default: 2 }), ['parameters']],
  ['the preset', (lab) => (first(lab.presets).params = { duration_s: 9 }), ['parameters']],
  ['a unit', (lab) => (first(lab.columns).unit = 'ms'), ['columns']],
  ['the columns', (lab) => lab.columns.pop(), ['columns']],
  ['a claim’s words', (lab) => (first(lab.claims).text += '!'), ['claims']],
  [
    'a threshold',
    (lab) => Object.assign(first(lab.claims).test ?? {}, { at_least: 7 }),
    ['claims'],
  ],
  ['the claims', (lab) => lab.claims.push({ id: 'new', text: 'New.' }), ['claims']],
  ['a label', (lab) => (first(lab.columns).label = 'Other'), []],
  [
    'another preset’s claim',
    (lab) => lab.claims.push({ id: 'n', text: '', when: { conns: 1 } }),
    [],
  ],
];

test.each(edits)('a change to %s outdates the right part of a recording', (_, edit, parts) => {
  const file = JSON.parse(readFileSync(path, 'utf8')) as RecordingFile;
  const manifest = loadManifest('three-servers');
  edit(manifest);
  const found = misfits(file, manifest, findPreset(manifest)).map((text) => text.split(' ')[0]);
  // Other parameters may also bring other claims into play.
  expect(found.slice(0, 1)).toEqual(parts);
});

const numberColumn = (key: string): Column => ({ key, label: key, type: 'number', unit: 's' });

test.each(labIds())('the recordings of %s outlast a new column, and lack it', (id) => {
  const manifest = loadManifest(id);
  manifest.columns.splice(1, 0, numberColumn('added_later'));
  for (const preset of presetsOf(manifest)) {
    expect(loadRecording(id, preset.id, manifest)).toEqual(loadRecording(id, preset.id));
  }
});

test('standard columns load as if they were spelt out', () => {
  const standard = ['a', 'b', 'c', 'd', 'own'].map(numberColumn);
  const own: Column = { key: 'own', label: 'Ours', type: 'text' };
  const entries = [
    own,
    { standard: '*', except: ['b'], detail: true },
    { standard: 'c', label: 'C', unit: null },
  ];
  expect(expandColumns(entries, standard)).toStrictEqual([
    own,
    { ...numberColumn('a'), detail: true },
    { ...numberColumn('d'), detail: true },
    { key: 'c', label: 'C', type: 'number' },
  ]);
  for (const entry of [{ standard: 'nope' }, { standard: '*', except: ['nope'] }]) {
    expect(() => expandColumns([entry], standard)).toThrow('"nope" is not in labs/columns.json');
  }
});

test('an unknown preset or claim is an error that lists the known ones', () => {
  const manifest = loadManifest('uring-ladder');
  expect(() => loadRecording('uring-ladder', 'nope')).toThrow(/"nope" is no preset.*default, one/);
  expect(() => findClaim(manifest, 'nope')).toThrow(/no claim.*lone-connection/);
  expect(findClaim(manifest, 'lone-connection').preset.id).toBe('one');
  expect(() => findClaim(manifest, 'lone-connection', 'many')).toThrow(/There are: one\./);
});

test('a figure is a cell, a ratio or a fact, and is never made up', () => {
  const ratio = {
    ratio: 0.5,
    low: 0.4,
    high: 0.625,
    pairs: 8,
    verdict: 'worse',
    finding: 'worse',
  } as const;
  const recording: Recording = {
    ...aRun(),
    preset: { id: 'default', title: 'Default' },
    ended_at: '2026-01-01T00:00:00Z',
    columns: [
      { key: 'name', label: 'Server', type: 'text' },
      { key: 'p99_us', label: 'p99', type: 'number', unit: 'µs', digits: 0 },
    ],
    rows: [
      { name: 'a', p99_us: 1234.4 },
      { name: 'b', p99_us: null, notes: { p99_us: 'Too few requests.' } },
    ],
    comparisons: [{ row: 'a', baseline: 'b', metric: 'p99_us', ...ratio, generator_bound: [] }],
    environment: { syscall_ns: 90, kernel: '6.1' },
  };
  const text = (request: object) => figureText(recording, request).replaceAll('\u00a0', ' ');
  expect(text({ row: 'a', metric: 'p99_us' })).toBe('1,234 µs');
  expect(text({ row: 'a', metric: 'p99_us', baseline: 'b' })).toBe('0.50× (0.40 to 0.63)');
  expect([text({ fact: 'syscall_ns' }), text({ fact: 'kernel' })]).toEqual(['90 ns', '6.1']);
  expect(() => text({ row: 'b', metric: 'p99_us' })).toThrow('Too few requests.');
  expect(() => text({ row: 'c', metric: 'p99_us' })).toThrow('There are: a, b.');
  expect(() => text({ row: 'a', metric: 'p50_us' })).toThrow('There are: name, p99_us.');
  expect(() => text({ row: 'a', metric: 'p99_us', baseline: 'a' })).toThrow('p99_us against b');
  expect(() => text({ fact: 'constructor' })).toThrow('is no fact');
  expect(() => text({ row: 'a', fact: 'kernel' })).toThrow('takes `row` and `metric`');
});

test('RINGSIDE_API_URL is the address of a backend, or an error', () => {
  expect(backendUrl('')).toBeUndefined();
  for (const ending of ['', '/', '/api/v1', '/api/v1/']) {
    expect(backendUrl(`https://labs.example/sub${ending}`)).toBe('https://labs.example/sub');
  }
  const bad = [
    'labs.example',
    'localhost:8080',
    'ftp://a/',
    'http://u:p@a/',
    'http://a/?b',
    'http://a/#b',
  ];
  for (const text of bad) expect(() => backendUrl(text), text).toThrow('RINGSIDE_API_URL must be');
});
