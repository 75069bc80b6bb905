import { afterEach, expect, test, vi } from 'vitest';
import type { Claim, Run } from '../../src/client/types';
import { ownVerdict, saveVerdicts } from '../../src/lab/verdicts';
import { aRun } from './runs';

const CLAIM = { id: 'c', text: 'It is so.' };

function judge(lab: string, day: number, verdict: Claim['verdict'], change: Partial<Run> = {}) {
  const claims = [{ ...CLAIM, verdict, evidence: '', measured: null }];
  saveVerdicts(aRun({ lab, status: 'succeeded', ended_at: `2026-01-0${day}`, claims, ...change }));
}

function useStorage(): Map<string, string> {
  const items = new Map<string, string>();
  vi.stubGlobal('localStorage', { getItem: items.get.bind(items), setItem: items.set.bind(items) });
  return items;
}

afterEach(() => vi.unstubAllGlobals());

test('the newest run that succeeded has the last word, on the words that it judged', () => {
  useStorage();
  judge('a', 2, 'held');
  judge('a', 1, 'too_close');
  judge('a', 4, 'too_close', { status: 'cancelled' });
  expect(ownVerdict('a', CLAIM)?.verdict).toBe('held');
  judge('a', 3, 'did_not_hold');
  expect(ownVerdict('a', CLAIM)?.verdict).toBe('did_not_hold');
  expect(ownVerdict('a', { ...CLAIM, text: 'It is otherwise.' })).toBeNull();
  expect(ownVerdict('b', CLAIM)).toBeNull();
});

test.each(['{', 'null', '7', '{"text":"It is so.","verdict":"maybe"}'])(
  'a stored %s is no verdict, and the next run replaces it',
  (damaged) => {
    const items = useStorage();
    judge('a', 2, 'held');
    for (const key of items.keys()) items.set(key, damaged);
    expect(ownVerdict('a', CLAIM)).toBeNull();
    judge('a', 1, 'too_close');
    expect(ownVerdict('a', CLAIM)?.verdict).toBe('too_close');
  },
);

test('where storage is refused, the page still has the verdict', () => {
  vi.stubGlobal('localStorage', undefined);
  judge('refused', 1, 'held');
  expect(ownVerdict('refused', CLAIM)?.verdict).toBe('held');
});
