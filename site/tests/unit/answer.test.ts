import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ApiError, UnreachableError } from '../../src/client/http';
import type { Draft } from '../../src/client/types';
import { Answer } from '../../src/course/answer';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function backend() {
  const held = { draft: { text: '', runs: [], version: 0 } as Draft, isDown: false };
  async function send(draft: Draft): Promise<Draft> {
    await new Promise((done) => setTimeout(done, 100));
    if (held.isDown) throw new UnreachableError();
    if (draft.version !== held.draft.version)
      throw new ApiError('Changed.', 409, null, null, 'changed_elsewhere');
    return (held.draft = { ...draft, version: draft.version + 1 });
  }
  const open = (unsaved: Draft | null = null) => new Answer(held.draft, unsaved, send, () => {});
  return { held, open };
}

test('what is typed during a save, or an outage, is saved after it', async () => {
  const { held, open } = backend();
  const tab = open();
  tab.edit({ text: 'a' });
  await vi.advanceTimersByTimeAsync(750);
  tab.edit({ text: 'ab' });
  await vi.runAllTimersAsync();
  expect(held.draft).toMatchObject({ text: 'ab', version: 2 });
  held.isDown = true;
  tab.edit({ text: 'abc' });
  await vi.advanceTimersByTimeAsync(1000);
  expect([tab.isSaved, tab.failure]).toEqual([false, expect.any(String)]);
  held.isDown = false;
  await vi.runAllTimersAsync();
  expect([held.draft.text, tab.isSaved, tab.failure]).toEqual(['abc', true, null]);
});

test.each(['mine', 'theirs'] as const)('two tabs conflict until one keeps %s', async (keep) => {
  const { held, open } = backend();
  const [first, second, idle] = [open(), open(), open()];
  first.edit({ text: 'theirs' });
  await vi.runAllTimersAsync();
  second.edit({ text: 'mine' });
  for (const tab of [second, idle]) tab.hear(held.draft);
  await vi.runAllTimersAsync();
  expect([second.draft.text, second.theirs?.text, idle.draft.text, held.draft.text]).toEqual([
    'mine',
    'theirs',
    'theirs',
    'theirs',
  ]);
  second.resolve(keep);
  await vi.runAllTimersAsync();
  expect([held.draft.text, second.draft.text, second.isSaved]).toEqual([keep, keep, true]);
});
