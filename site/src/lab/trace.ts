// The arithmetic behind the waterfall of one sampled call.
import type { Span, Trace } from '../client/types';
import { formatNumber } from './format';

export interface Stage {
  stage: 'before' | 'server' | 'after';
  duration_us: number;
}

const endOf = (span: Span) => span.start_us + span.duration_us;

/** The whole picture, which may outlast the call: a server ends its span after it has replied. */
export function extentOf({ spans }: Trace): number {
  return Math.max(0, ...spans.map(endOf));
}

/** How long the caller waited. */
export function latencyOf(trace: Trace): number {
  return trace.spans.find(({ kind }) => kind === 'client')?.duration_us ?? extentOf(trace);
}

/** Splits the caller's wait at the edges of the server's span. Empty if a side traced nothing. */
export function stagesOf({ spans }: Trace): Stage[] {
  const client = spans.find(({ kind }) => kind === 'client');
  const server = spans.find(({ kind }) => kind === 'server');
  if (!client || !server) return [];
  const intoCall = (at: number) => Math.max(0, Math.min(client.duration_us, at - client.start_us));
  const [arrived, replied] = [intoCall(server.start_us), intoCall(endOf(server))];
  return [
    { stage: 'before', duration_us: arrived },
    { stage: 'server', duration_us: replied - arrived },
    { stage: 'after', duration_us: client.duration_us - replied },
  ];
}

export function depthsOf({ spans }: Trace): number[] {
  const depths = new Map<string | null, number>();
  return spans.map(({ span_id, parent_id }) => {
    const depth = (depths.get(parent_id) ?? -1) + 1;
    depths.set(span_id, depth);
    return depth;
  });
}

/** Always in microseconds, as the tables are, so that two times compare at a glance. */
export function formatMicros(us: number): string {
  return `${formatNumber(us, us > 0 && us < 10 ? (us < 1 ? 2 : 1) : 0)}\u00a0µs`;
}

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 1) return '<1%';
  return percent > 99 && percent < 100 ? '>99%' : `${Math.round(percent)}%`;
}
