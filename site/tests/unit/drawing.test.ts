import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Span, Trace } from '../../src/client/types';
import { scaleOf } from '../../src/lab/scales';
import { depthsOf, formatShare, stagesOf } from '../../src/lab/trace';

function aTrace(...times: [start_us: number, duration_us: number][]): Trace {
  const spans = times.map(([start_us, duration_us], index): Span => {
    const kind = (['client', 'server'] as const)[index] ?? 'internal';
    const ids = {
      span_id: `s${index}`,
      parent_id: index > 0 ? `s${Math.min(1, index - 1)}` : null,
    };
    return { ...ids, name: kind, service: kind, kind, start_us, duration_us, attributes: {} };
  });
  return { trace_id: 't', row: 'a', spans };
}

const durations = (trace: Trace) => stagesOf(trace).map(({ duration_us }) => duration_us);

test('a call is split at the edges of the server’s span', () => {
  expect(durations(aTrace([0, 100], [60, 10]))).toEqual([60, 10, 30]);
  expect(durations(aTrace([0, 100], [60, 70]))).toEqual([60, 40, 0]);
  expect(durations(aTrace([0, 100]))).toEqual([]);
  expect(depthsOf(aTrace([0, 9], [1, 7], [2, 1], [4, 1]))).toEqual([0, 1, 2, 2]);
});

test('the stages add up to the caller’s wait, however the spans lie', async () => {
  const span = fc.tuple(fc.nat(1000), fc.nat(1000));
  await fc.assert(
    fc.property(span, span, (client, server) => {
      const stages = durations(aTrace(client, server));
      expect(Math.min(...stages)).toBeGreaterThanOrEqual(0);
      expect(stages.reduce((sum, each) => sum + each)).toBe(client[1]);
    }),
  );
});

test('a share is never rounded to all or nothing', () => {
  const shares = [0, 1, 500, 999, 1000].map((part) => formatShare(part, 1000));
  expect(shares).toEqual(['0%', '<1%', '50%', '>99%', '100%']);
});

test.each(['linear', 'log', 'percentile'] as const)(
  'a %s axis holds its values in order',
  async (scale) => {
    const most = scale === 'percentile' ? 99.9999 : 1e9;
    const values = fc.array(fc.double({ min: 0.001, max: most, noNaN: true }), { minLength: 1 });
    await fc.assert(
      fc.property(values, (given) => {
        const { at, ticks } = scaleOf({ label: '', scale }, given);
        const places = given.toSorted((a, b) => a - b).map(at);
        expect(places).toEqual(places.toSorted((a, b) => a - b));
        for (const place of [...places, ...ticks.map((tick) => tick.at)]) {
          expect(place >= 0 && place <= 100, `${place}`).toBe(true);
        }
      }),
    );
  },
);

test('a tick stands where its value does, and an axis with no values has a scale', () => {
  const { at, ticks } = scaleOf({ label: '', scale: 'linear' }, [3700]);
  expect(ticks).toEqual(['0', '1K', '2K', '3K'].map((label, n) => ({ label, at: at(n * 1000) })));
  for (const scale of ['linear', 'log'] as const) {
    expect(scaleOf({ label: '', scale }, []).ticks.length).toBeGreaterThan(1);
  }
});
