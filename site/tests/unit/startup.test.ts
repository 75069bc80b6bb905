import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createApi } from '../../src/client/api';
import { createHttp } from '../../src/client/http';
import type { Progress } from '../../src/client/types';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const at = (fraction: number): Progress => ({ message: 'Compiling', fraction });

test('one poll serves every lab on a page, outlasts a restart, and renews the offer', async () => {
  const answers = [at(0.5), 'gone', at(0.75), null];
  const asked: string[] = [];
  vi.stubGlobal('fetch', async (url: string) => {
    asked.push(url.split('/').at(-1) ?? '');
    if (url.endsWith('/labs')) {
      const available = answers.length === 0;
      return Response.json({ labs: [{ id: 'a', available }], startup: available ? null : at(0) });
    }
    const startup = answers.shift();
    if (startup === 'gone') throw new TypeError('Failed to fetch');
    return Response.json({ startup });
  });
  const api = createApi(createHttp());
  const watch = async () => {
    const seen: (number | null)[] = [];
    await api.labs();
    await api.started(({ fraction }) => seen.push(fraction));
    return { seen, labs: await api.labs() };
  };
  const both = Promise.all([watch(), watch()]);
  await vi.runAllTimersAsync();
  const expected = { seen: [0, 0.5, null, 0.75], labs: [{ id: 'a', available: true }] };
  expect(await both).toEqual([expected, expected]);
  expect(asked).toEqual(['labs', 'startup', 'startup', 'startup', 'startup', 'labs']);
});
