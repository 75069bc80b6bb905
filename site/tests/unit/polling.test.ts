import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createApi } from '../../src/client/api';
import { createHttp } from '../../src/client/http';
import { Watcher, type WatchState } from '../../src/lab/watcher';
import { aRun, samples, streamOf } from './runs';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const STREAMS: Record<string, (signal: AbortSignal) => Promise<Response>> = {
  'has its headers held back': (signal) =>
    new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason))),
  'has its body held back': async (signal) =>
    new Response(
      new ReadableStream({
        start: (body) => signal.addEventListener('abort', () => body.error(signal.reason)),
      }),
    ),
  'is one too many for the backend': async () =>
    Response.json({ error: { code: 'too_many_streams', message: 'Full.' } }, { status: 503 }),
};

test.for(Object.entries(STREAMS))(
  'where the stream %s, polling gives each sample once, whichever polls fail',
  async ([, answerStream]) => {
    const polls = fc.array(fc.option(fc.nat(6)), { maxLength: 8 });
    const property = fc.property(samples, polls, async (taken, sizes) => {
      const [stream, sizesLeft] = [streamOf(taken), [...sizes]];
      vi.stubGlobal('fetch', async (url: string, { signal }: { signal: AbortSignal }) => {
        if (url.endsWith('/events')) return answerStream(signal);
        const after = /\/poll\?after=(\d+)$/.exec(url)?.[1];
        if (after === undefined) return Response.json(aRun());
        const size = sizesLeft.shift();
        if (size === null) throw new TypeError('Failed to fetch');
        return Response.json({ events: stream.slice(Number(after)).slice(0, size) });
      });
      let last: WatchState | undefined;
      void new Watcher(createApi(createHttp()), 'run-1', (watch) => (last = watch)).follow();
      while (last?.state?.run.status !== 'succeeded' && !last?.lost) {
        await vi.advanceTimersToNextTimerAsync();
      }
      expect(last).toMatchObject({ polling: true, reconnecting: false, lost: null });
      expect(last.state?.samples).toEqual(taken);
    });
    await fc.assert(property, { numRuns: 20 });
  },
);
