import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createApi } from '../../src/client/api';
import { ApiError, UnreachableError, createHttp } from '../../src/client/http';
import { announceWatch } from '../../src/lab/announce';
import { initialState, rowNames, withEvents, withSnapshot } from '../../src/lab/run-state';
import { Watcher, type WatchState } from '../../src/lab/watcher';
import { SUMMARY, WARNING, aRun, anApi, samples, streamOf } from './runs';

const ENDED = aRun({ status: 'succeeded', ...SUMMARY, warnings: [WARNING], environment: { a: 1 } });

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test('replaying any part of a stream changes nothing', async () => {
  await fc.assert(
    fc.property(samples, fc.array(fc.tuple(fc.nat(), fc.nat(8))), (taken, deliveries) => {
      const stream = streamOf(taken);
      let state = initialState(aRun());
      for (const [back, more] of deliveries) {
        const from = back % (state.lastEventId + 1);
        state = withEvents(state, stream.slice(from, state.lastEventId + more));
      }
      state = withEvents(state, stream);
      expect(state).toEqual(withEvents(initialState(aRun()), stream));
      expect(state.samples).toEqual(taken);
    }),
  );
});

test('a late snapshot takes no run backwards, and no row changes colour', async () => {
  await fc.assert(
    fc.property(samples, (taken) => {
      let state = initialState(aRun());
      for (const event of streamOf(taken)) {
        const names = rowNames(state);
        state = withEvents(state, [event]);
        expect(withSnapshot(state, aRun())).toEqual(state);
        expect(rowNames(state).slice(0, names.length)).toEqual(names);
      }
    }),
  );
});

test('replaying an ended run doubles no warning and keeps its status', () => {
  const state = withEvents(initialState(ENDED), streamOf([]).slice(0, -1));
  expect(state.run).toEqual(ENDED);
});

test('links follow their events, but a replay brings back none that have expired', () => {
  const links = [{ title: 'Dashboard', url: 'https://grafana.example/' }];
  const events = [{ id: 1, event: 'links', data: { links } } as const];
  expect(withEvents(initialState(aRun()), events).run.links).toEqual(links);
  expect(withEvents(initialState(ENDED), events).run.links).toEqual([]);
});

test('a watcher gets every sample once, wherever connections and requests fail', async () => {
  const cuts = fc.array(fc.nat(6), { maxLength: 8 });
  const failures = fc.array(fc.boolean(), { maxLength: 8 });
  await fc.assert(
    fc.property(samples, cuts, failures, async (taken, cutAfter, failing) => {
      const stream = streamOf(taken);
      const [cutsLeft, failuresLeft] = [[...cutAfter], [...failing]];
      let sent = 0;
      const api = anApi({
        async run() {
          if (failuresLeft.shift()) throw new UnreachableError();
          return sent === stream.length ? ENDED : aRun();
        },
        async *events(_, afterId) {
          for (const event of stream.slice(afterId).slice(0, cutsLeft.shift())) {
            sent = Math.max(sent, event.id);
            yield [event];
          }
        },
      });
      const seen: WatchState[] = [];
      const done = new Watcher(api, 'run-1', (watch) => seen.push(watch)).follow();
      await vi.runAllTimersAsync();
      await done;
      expect(seen.at(-1)).toMatchObject({ reconnecting: false, lost: null });
      expect(seen.at(-1)?.state?.samples).toEqual(taken);
      expect(seen.at(-1)?.state?.run).toEqual(ENDED);
    }),
  );
});

test('the first sample is shown at once, and a burst of them in one more update', async () => {
  const sample = { name: 'a', t_s: 1, progress: 0, phase: 'measure' } as const;
  const burst = streamOf(Array.from({ length: 50 }, () => sample)).filter(
    ({ event }) => event === 'sample',
  );
  const api = anApi({
    async *events() {
      for (const event of burst) yield [event];
      await new Promise(() => undefined);
    },
  });
  const shown: unknown[] = [];
  void new Watcher(api, 'run-1', ({ state }) => shown.push(state?.samples.length)).follow(aRun());
  await vi.advanceTimersByTimeAsync(0);
  expect(shown).toEqual([0, 1]);
  await vi.runAllTimersAsync();
  expect(shown).toEqual([0, 1, 50]);
});

test('a watcher gives up on a run that the backend does not know', async () => {
  const api = anApi({ run: () => Promise.reject(new ApiError('No such run.', 404)) });
  const onChange = vi.fn();
  await new Watcher(api, 'run-1', onChange).follow();
  expect(onChange.mock.calls).toEqual([
    [{ state: null, reconnecting: false, lost: 'No such run.' }],
  ]);
});

test('a stream that falls silent is hung up on', async () => {
  vi.stubGlobal('fetch', async (_: string, { signal }: { signal: AbortSignal }) => {
    const body = new ReadableStream({
      start(stream) {
        stream.enqueue(new TextEncoder().encode(': open\n\n'));
        signal.addEventListener('abort', () => stream.error(signal.reason));
      },
    });
    return new Response(body);
  });
  const events = createApi(createHttp()).events('run-1', 0, new AbortController().signal);
  const outcome = expect(Array.fromAsync(events)).rejects.toThrow(UnreachableError);
  await vi.runAllTimersAsync();
  await outcome;
});

test('samples announce nothing', async () => {
  await fc.assert(
    fc.property(samples, (taken) => {
      let state = initialState(aRun());
      const heard = streamOf(taken).map((event) => {
        state = withEvents(state, [event]);
        return announceWatch({ state, reconnecting: false, lost: null });
      });
      expect([...new Set(heard)]).toEqual([
        'Queued at position 1.',
        'Running.',
        'Run finished. a has a rate. Warnings: 1.',
      ]);
    }),
  );
});
