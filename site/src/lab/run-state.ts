// What is known about one run, as a pure function of its snapshots and events.
import type { QueuePosition, Result, Run, RunEvent, Sample, Status } from '../client/types';
import { rowName } from './rows';

export interface RunState {
  run: Run;
  lastEventId: number;
  queue: QueuePosition | null;
  estimateS: number | null;
  /** What holds the run up, other than the runs ahead of it. */
  waiting: string | null;
  samples: Sample[];
}

const STATUS_ORDER: Record<Status, number> = {
  queued: 0,
  running: 1,
  succeeded: 2,
  failed: 2,
  cancelled: 2,
};

export function isLive(run: Pick<Run, 'status'>): boolean {
  return run.status === 'queued' || run.status === 'running';
}

/** Whether others want the run too, or did until its end. */
export function isShared(run: Run): boolean {
  return run.shared && !run.alone;
}

export function initialState(run: Run): RunState {
  return { run, lastEventId: 0, queue: null, estimateS: null, waiting: null, samples: [] };
}

/** Requests race with the stream, so a snapshot may be older than what is already known. */
export function withSnapshot(state: RunState, run: Run): RunState {
  if (!isLive(state.run) && isLive(run)) return state;
  const shared = state.run.shared || run.shared;
  if (!isLive(run)) return { ...state, run: { ...run, shared } };
  const status =
    STATUS_ORDER[run.status] > STATUS_ORDER[state.run.status] ? run.status : state.run.status;
  const started_at = run.started_at ?? state.run.started_at;
  const environment = { ...state.run.environment, ...run.environment };
  return { ...state, run: { ...state.run, status, shared, started_at, environment } };
}

/** Applies events in order. One that was seen before changes nothing, so replays are harmless. */
export function withEvents(state: RunState, events: readonly RunEvent[]): RunState {
  const next = { ...state, run: { ...state.run }, samples: [...state.samples] };
  for (const event of events) {
    if (event.id <= next.lastEventId) continue;
    next.lastEventId = event.id;
    switch (event.event) {
      case 'queued':
        next.queue = event.data;
        next.waiting = null;
        break;
      case 'shared':
        next.run.shared = true;
        break;
      case 'alone':
        next.run.alone = event.data.alone;
        break;
      case 'started':
        next.queue = next.waiting = null;
        next.estimateS = event.data.estimate_s;
        if (next.run.status === 'queued') next.run.status = 'running';
        break;
      case 'waiting':
        next.waiting = event.data.message;
        break;
      case 'sample':
        next.waiting = null;
        next.samples.push(event.data);
        break;
      case 'warning': {
        const { code, message } = event.data;
        if (!next.run.warnings.some((known) => known.code === code && known.message === message)) {
          next.run.warnings = [...next.run.warnings, { code, message }];
        }
        break;
      }
      case 'summary':
        // Events are stored as they were sent, so an old run's lacks fields that its snapshot has.
        if (next.run.rows.length === 0) Object.assign(next.run, event.data);
        break;
      case 'links':
        // An ended run's snapshot knows best: it has no links once Grafana has let the data go.
        if (isLive(next.run)) next.run.links = event.data.links;
        break;
      case 'end':
        next.queue = null;
        next.run.status = event.data.status;
        next.run.error = event.data.error;
        break;
    }
  }
  return next;
}

/** Row names by first appearance. A name keeps its place, and so its colour, as a run goes on. */
export function rowNames({ samples = [], run }: { samples?: Sample[]; run: Result }): string[] {
  const names = [
    ...samples.map(({ name }) => name),
    ...run.rows.map((row) => rowName(row, run.columns)),
    ...run.plots.flatMap(({ series }) => series.map(({ name }) => name)),
  ];
  return [...new Set(names)];
}
