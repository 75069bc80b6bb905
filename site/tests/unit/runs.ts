// Inputs for the unit tests. The numbers are arbitrary, and no page shows them.
import * as fc from 'fast-check';
import type { Api } from '../../src/client/api';
import type { Run, RunEvent, Sample } from '../../src/client/types';

export function aRun(change: Partial<Run> = {}): Run {
  return {
    id: 'run-1',
    lab: 'a-lab',
    title: 'A lab',
    params: { conns: 8 },
    vary: null,
    status: 'queued',
    shared: false,
    alone: false,
    wait_s: null,
    cancelled_by: null,
    check: null,
    created_at: '2026-01-01T00:00:00Z',
    started_at: null,
    ended_at: null,
    columns: [
      { key: 'name', label: 'Server', type: 'text' },
      { key: 'rate', label: 'Rate', type: 'number', digits: 0 },
    ],
    chart: { key: 'rate', label: 'Rate' },
    headline: null,
    longer: null,
    rows: [],
    comparisons: [],
    claims: [],
    plots: [],
    traces: [],
    trace_id: null,
    exported: false,
    links: [],
    environment: {},
    warnings: [],
    error: null,
    ...change,
  };
}

export const samples: fc.Arbitrary<Sample[]> = fc.array(
  fc.record({
    name: fc.constantFrom('a', 'b', 'c'),
    t_s: fc.nat(100),
    progress: fc.constantFrom(0, 0.5, 1),
    phase: fc.constantFrom('warmup', 'measure'),
  }),
  { maxLength: 25 },
);

export const SUMMARY = {
  headline: 'a has a rate.',
  longer: null,
  vary: null,
  rows: [{ name: 'a', rate: 1 }],
  comparisons: [],
  claims: [],
  plots: [],
  traces: [],
};
export const WARNING = { code: 'shared_cores', message: 'Cores were shared.' };

/** The whole stream of a run that succeeds. */
export function streamOf(taken: Sample[]): RunEvent[] {
  return [
    { event: 'queued', data: { position: 1, estimate_s: 3, paused: false } },
    { event: 'started', data: { estimate_s: 5 } },
    ...taken.map((data) => ({ event: 'sample', data })),
    { event: 'warning', data: WARNING },
    { event: 'summary', data: SUMMARY },
    { event: 'end', data: { status: 'succeeded', error: null } },
  ].map((event, index) => ({ ...event, id: index + 1 }) as RunEvent);
}

/** A backend that answers only the calls that a test expects. */
export function anApi(calls: Partial<Api>): Api {
  const unexpected = () => {
    throw new Error('The test did not expect this call.');
  };
  const api = {
    labs: unexpected,
    start: unexpected,
    run: unexpected,
    mine: unexpected,
    cancel: unexpected,
  };
  return {
    ...api,
    check: unexpected,
    source: unexpected,
    started: unexpected,
    events: unexpected,
    isPolling: () => false,
    ...calls,
  };
}

/** Text made of what CSV, Markdown, HTML and shells treat specially. */
export const hostileText = fc
  .array(
    fc.constantFrom(
      ...'=+-@\t\r\n ",;\'|`*_[]()<>&~#!\\$:aé1',
      '<img src=x>',
      '```',
      '&lt;',
      'http://a.example',
      'www.a.example',
      'a@b.example',
    ),
    { minLength: 1, maxLength: 10 },
  )
  .map((parts) => parts.join(''));
