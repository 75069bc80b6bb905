import { expect, test } from 'vitest';
import { loadManifest } from '../../src/build/manifests';
import type { DeclaredClaim } from '../../src/client/types';
import { isWebUrl, runIdFrom } from '../../src/client/urls';
import {
  claimApplies,
  draftOf,
  estimateSeconds,
  evaluate,
  parseDraft,
  unmetConditions,
} from '../../src/lab/params';

const manifest = loadManifest('three-servers');
const parse = (change: Record<string, string>) =>
  parseDraft(manifest, { ...draftOf(manifest), ...change });

test.each(['', '0', '2001', '-1', '1.5', '1e3', '0x10', '1,5', 'many'])('refuses %j', (conns) => {
  expect(parse({ conns }).errors).toEqual({ conns: 'Enter a whole number from 1 to 2,000.' });
});

test.each([
  ['1', 1],
  [' 64 ', 64],
  ['2,000', 2000],
])('reads %j as %i', (conns, value) => {
  expect(parse({ conns }).params.conns).toBe(value);
});

test('a field that does not apply is neither checked nor sent', () => {
  const closed = parse({ rate_per_s: 'junk' });
  expect(closed.errors).toEqual({});
  expect(closed.params).not.toHaveProperty('rate_per_s');
  expect(parse({ rate_per_s: 'junk', mode: 'open' }).errors).toHaveProperty('rate_per_s');
});

test('a formula is a sum of products', () => {
  expect(evaluate([[1000], [4, 'a', 'b']], { a: 2, b: 3 })).toBe(1024);
});

test('an estimate counts only the parameters that apply', () => {
  const seconds = (params: object) =>
    estimateSeconds(loadManifest('coroutines'), { experiment: 'count', ...params });
  expect(seconds({ duration_s: 30 })).toBe(seconds({}));
  expect(seconds({ file_mib: 128 })).toBeGreaterThan(seconds({}));
});

test.each([1, 4096, 4097, 8192, 16383, 16384, 65536])('%i bytes test some claim', (size) => {
  const applies = (claim: DeclaredClaim) => claimApplies(manifest, claim, { payload_bytes: size });
  expect(manifest.claims.some(applies)).toBe(true);
});

test('a claim that a run leaves out says what it needs', () => {
  const when = { conns: { min: 64 }, payload_bytes: { max: 4096 }, mode: 'closed' };
  const claim = { id: 'c', text: '', when, test: { metric: 'm', row: 'a', baseline: 'b' } };
  expect(unmetConditions(manifest, claim, { conns: 1, payload_bytes: 4096, mode: 'open' })).toEqual(
    ['Connections: at least 64', 'Load: Closed loop'],
  );
});

test('a run’s id is read from a link, and never holds a path', () => {
  expect(runIdFrom('http://localhost/run/?id=a_B-1&vs=c')).toBe('a_B-1');
  expect(runIdFrom(' a_B-1 ')).toBe('a_B-1');
  expect(['..', 'a/b', '', '<b>'].map(runIdFrom)).toEqual([null, null, null, null]);
});

test('only web addresses become links', () => {
  expect(isWebUrl('http://localhost:3000/d/x')).toBe(true);
  expect(isWebUrl('javascript:alert(1)//http://a')).toBe(false);
});
