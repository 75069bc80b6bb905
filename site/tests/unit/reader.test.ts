// A reader with several tabs and pages: their live runs, and the form in the address.
import * as fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { loadManifest } from '../../src/build/manifests';
import { nameMatches } from '../../src/class/names';
import { createApi } from '../../src/client/api';
import { createHttp } from '../../src/client/http';
import type { Params } from '../../src/client/types';
import { WITHDRAWN } from '../../src/lab/announce';
import { Following, type Followed } from '../../src/lab/following';
import { isRuledOut } from '../../src/lab/lab-state';
import { draftOf, inFormWords, parseDraft } from '../../src/lab/params';
import { describeProgress } from '../../src/lab/progress';
import { unusedIn, valuesIn, withDraft } from '../../src/lab/query';
import { initialState } from '../../src/lab/run-state';
import { ownVerdict } from '../../src/lab/verdicts';
import { FakeBackend, refusal } from './fake-backend';
import { aRun } from './runs';
import { CONNS, Tab, closeBrowser, openBrowser, settle } from './tab';

const SERVERS = loadManifest('three-servers');
let backend: FakeBackend;
let pages: Following[];

beforeEach(() => {
  [backend, pages] = [new FakeBackend(), []];
  openBrowser(backend);
});
afterEach(() => {
  for (const page of pages) page.close();
  closeBrowser();
});

/** The bar of a page with no lab. */
async function anotherPage(api = createApi(createHttp())) {
  const bar = { runs: [] as Followed[], following: new Following(api, (all) => (bar.runs = all)) };
  pages.push(bar.following);
  await bar.following.refresh();
  await settle();
  return bar;
}

describe('a live run', () => {
  test('is followed by seven pages over one stream, and none misses a sample', async () => {
    const tab = await Tab.open();
    const bars = [await anotherPage(tab.api), await anotherPage()];
    await tab.click();
    for (let n = 1; n <= 5; n++) {
      backend.sample('run-1', n);
      bars.push(await anotherPage());
      expect(backend.streams.size).toBe(1);
    }
    expect(tab.sampleTimes).toEqual([1, 2, 3, 4, 5]);
    for (const { runs } of bars) expect(runs[0]?.watch.state?.samples).toHaveLength(5);
    expect(tab.state.watch.polling).toBe(false);
  });

  test('is left by its widget when the reader withdraws elsewhere, then or meanwhile', async () => {
    const tab = await Tab.open();
    await tab.click();
    const stored = sessionStorage.getItem('a-lab') ?? '';
    backend.share('run-1');
    const bar = await anotherPage();
    await Promise.all([bar.following.cancel('run-1'), bar.following.cancel('run-1')]);
    expect(backend.posts.slice(1)).toMatchObject([{ path: '/runs/run-1/cancel', body: {} }]);
    expect([tab.announcement, bar.runs[0]?.withdrawn]).toEqual([WITHDRAWN, true]);
    sessionStorage.setItem('a-lab', stored);
    expect((await tab.reload()).announcement).toBe(WITHDRAWN);
    expect((await anotherPage()).runs).toEqual([]);
  });

  test('is found after its answer was lost', async () => {
    const [tab, bar] = [await Tab.open(), await anotherPage()];
    backend.once('/runs', () => {
      backend.begin('run-1');
      return Promise.reject(new TypeError('Failed to fetch'));
    });
    await tab.click();
    expect(bar.runs).toMatchObject([{ id: 'run-1' }]);
  });

  test('that ended while no page was open still marks its claims', async () => {
    const claim = { id: 'c', text: 'So.', verdict: 'held', evidence: '', measured: null } as const;
    const ended = { status: 'succeeded', ended_at: '2026-01-01T00:00:09Z' } as const;
    backend.runs.set('run-1', aRun({ ...ended, claims: [claim] }));
    expect((await anotherPage()).runs).toEqual([]);
    expect(ownVerdict('a-lab', claim)?.verdict).toBe('held');
  });

  test('makes a “Test it” say why it does nothing, until the run ends', async () => {
    const tab = await Tab.open();
    await tab.click();
    expect(tab.controller.prepare('many')).toBe(false);
    expect(tab.state).toMatchObject({ problem: { kind: 'busy' }, draft: { conns: '8' } });
    backend.end('run-1', 'succeeded');
    await settle();
    expect([tab.state.problem, tab.controller.prepare('many')]).toEqual([null, true]);
  });

  test('counts its wait down from when it was told, and says what else holds it up', async () => {
    backend.emit(
      'run-1',
      { event: 'queued', data: { position: 1, estimate_s: 60 } },
      { wait_s: 20 },
    );
    const { runs } = await anotherPage();
    expect(Number(runs[0]?.watch.startsAtMs) - Date.now()).toBe(15_000);
    const state = {
      ...initialState(aRun()),
      queue: { position: 1, estimate_s: 60, paused: false },
    };
    expect([15, 0].map((leftS) => describeProgress(state, leftS))).toEqual([
      'Position 1 in the queue, about 15 s to wait',
      'Position 1 in the queue, due soon',
    ]);
    expect(describeProgress({ ...state, waiting: 'No engine.' }, 15)).toBe('No engine.');
  });
});

test('a lab that the host refuses is not offered again, nor a time to retry', async () => {
  const tab = await Tab.open();
  backend.once('/runs', () => refusal(503, 'unsupported_host', undefined, 10));
  await tab.click();
  await tab.click();
  expect([isRuledOut(tab.state), backend.posts.length]).toEqual([true, 1]);
  expect(tab.announcement).not.toMatch(/try again/i);
  await tab.controller.startAnyway();
  expect(tab.run?.id).toBe('run-1');
});

describe('the address', () => {
  test('gives back any form that was written to it', async () => {
    const values = Object.entries(SERVERS.params).map(([name, param]) => [
      name,
      param.type === 'int'
        ? fc.oneof(fc.constant(param.default), fc.integer(param))
        : fc.constantFrom(...param.choices.map(({ value }) => value)),
    ]);
    const presets = fc.constantFrom(...SERVERS.presets.map(({ params }) => params));
    const anyValues: fc.Arbitrary<Params> = fc.record(Object.fromEntries(values));
    await fc.assert(
      fc.property(fc.oneof(presets, anyValues), (params) => {
        const draft = draftOf(SERVERS, params);
        const query = withDraft(new URLSearchParams('preset=one&conns=7'), SERVERS, draft);
        const preset = SERVERS.presets.find(({ id }) => id === query.get('preset'));
        const read = { ...draftOf(SERVERS, preset?.params), ...valuesIn(query, SERVERS) };
        expect(parseDraft(SERVERS, read)).toEqual(parseDraft(SERVERS, draft));
        expect(unusedIn(query, SERVERS, read)).toEqual([]);
      }),
    );
  });

  test('has its bad values named as typed ones are, by the course’s bounds', async () => {
    const params = { conns: { ...CONNS, max: 10 } };
    backend.labs = [{ id: 'a-lab', available: true, reason: null, params }];
    const { state } = await Tab.open('conns=50&utm_source=x');
    expect(state.fieldErrors).toEqual({ conns: 'Enter a whole number from 1 to 10.' });
    expect(state.problem).toBeNull();
  });

  test('has what it cannot use named', async () => {
    expect((await Tab.open('conn=5&preset=few')).state.problem?.message).toBe(
      'This lab has no “conn”. It takes conns. This lab has no preset “few”.',
    );
    const unused = unusedIn(new URLSearchParams('rate_per_s=500'), SERVERS, draftOf(SERVERS));
    expect(unused).toEqual(['Offered rate has no effect with these settings.']);
  });
});

test('a refusal names fields as the form does', () => {
  expect(inFormWords(SERVERS, 'Too much depth. Lower conns or payload_bytes.')).toBe(
    'Too much depth. Lower Connections or Payload.',
  );
  expect(inFormWords(SERVERS, 'conns must be less.')).toBe('Connections must be less.');
});

test('a student is found however their name is typed', () => {
  const found = ["o'test", 'otest', 'ZOE O', 'Zoe\u0308', 'zoa'].map((typed) =>
    nameMatches('Zoë O’Test', typed),
  );
  expect(found).toEqual([true, true, true, true, false]);
});
