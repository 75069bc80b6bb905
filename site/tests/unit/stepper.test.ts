import { expect, test } from 'vitest';
import { toSteps, type ServerTrace } from '../../src/stepper/steps';
import trace from '../../src/stepper/trace.json';

const steps = toSteps(trace.servers);
const inSq = (lane: number) =>
  steps.map(
    ({ lanes }) =>
      Object.values(lanes[lane]?.requests ?? {}).filter(({ place }) => place === 'sq').length,
  );

test('every recorded call is counted once, and the replay ends as it began', () => {
  const ended = trace.servers.map(({ calls }, index) => ({
    ...steps[0]?.lanes[index],
    syscalls: calls.length,
  }));
  expect(steps[0]?.lanes.map(({ syscalls }) => syscalls)).toEqual([0, 0]);
  expect(steps.at(-1)?.lanes).toEqual(ended);
});

test('entries gather in the batched SQ, and never in the naive one', () => {
  expect(trace.servers.map(({ name }) => name)).toEqual(['uring-naive', 'uring-batched']);
  expect(Math.max(...inSq(0))).toBe(1);
  expect(Math.max(...inSq(1))).toBe(3);
});

test('a step names the servers only where they differ', () => {
  expect(steps[2]?.text).toMatch(
    /^Each server reads the completion of recv (.) and queues send \1/,
  );
  expect(steps[3]?.text).toMatch(/^uring-naive calls .* uring-batched makes no call/);
});

test('the recording accounts for every entry that a call was asked to submit', () => {
  const calls = (trace.servers as ServerTrace[]).flatMap((server) => server.calls);
  expect(calls.map((call) => call.submitted.length)).toEqual(calls.map((call) => call.to_submit));
});

test.each<[string, (server: ServerTrace) => Partial<ServerTrace>]>([
  ['a call', ({ calls }) => ({ calls: calls.slice(1) })],
  ['a completion', ({ woken_by }) => ({ woken_by: woken_by.slice(1) })],
  ['a submission', ({ in_flight }) => ({ in_flight: in_flight.slice(1) })],
])('a trace that lost %s fails the build', (_, damage) => {
  const damaged = trace.servers.map((server) => ({ ...server, ...damage(server) }));
  expect(() => toSteps(damaged)).toThrow(/uring-\w+ has lost an event/);
});
