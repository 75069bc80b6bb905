import type { Trace } from '../client/types';
import { formatFact, formatNumber } from '../lab/format';
import { linearTicks } from '../lab/scales';
import {
  depthsOf,
  extentOf,
  formatMicros,
  formatShare,
  latencyOf,
  stagesOf,
  type Stage,
} from '../lab/trace';
import { Facts, Section } from './parts';

const STAGES: Record<Stage['stage'], { title: string; holds: string }> = {
  before: {
    title: 'Before the server',
    holds:
      'Sending, the socket, and waiting behind other calls until the server takes this one up.',
  },
  server: {
    title: 'In the server',
    holds: 'From then until the server has finished with it. The handler is one part.',
  },
  after: {
    title: 'After the server',
    holds: 'The reply waits to be written, crosses the socket, and waits to be read.',
  },
};

const percent = (part: number, whole: number) => `${((100 * part) / (whole || 1)).toFixed(2)}%`;

function StageBar({ trace, scaleUs }: { trace: Trace; scaleUs: number }) {
  const stages = stagesOf(trace);
  const latency = latencyOf(trace);
  return (
    <span class="rs-stage-bar" aria-hidden="true" style={{ width: percent(latency, scaleUs) }}>
      {stages.length === 0 && <span style={{ width: '100%' }} />}
      {stages.map(({ stage, duration_us }) => (
        <span data-stage={stage} style={{ width: percent(duration_us, latency) }} />
      ))}
    </span>
  );
}

function Stages({ trace }: { trace: Trace }) {
  const stages = stagesOf(trace);
  if (stages.length === 0) {
    return <p class="rs-muted">This server traced nothing, so its share of the call is unknown.</p>;
  }
  return (
    <dl class="rs-stages">
      {stages.map(({ stage, duration_us }) => (
        <div data-stage={stage}>
          <dt>{STAGES[stage].title}</dt>
          <dd>
            <strong>{formatMicros(duration_us)}</strong>{' '}
            <span class="rs-muted">{formatShare(duration_us, latencyOf(trace))}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Waterfall({ trace }: { trace: Trace }) {
  const extent = extentOf(trace) || 1;
  const depths = depthsOf(trace);
  return (
    <div class="rs-waterfall">
      <div class="rs-span-axis" aria-hidden="true">
        <span>µs since the call began</span>
        <div>
          {linearTicks(0, extent).map((tick) => (
            <span style={{ left: percent(tick, extent) }}>{formatNumber(tick)}</span>
          ))}
        </div>
      </div>
      <ol aria-label={`Spans of ${trace.row}`}>
        {trace.spans.map(({ name, service, kind, start_us, duration_us }, index) => (
          <li data-kind={kind}>
            <span class="rs-span-name" style={{ '--rs-depth': depths[index] }}>
              <code>{name}</code>{' '}
              <span class="rs-muted">
                {kind} span in {service}
              </span>
            </span>
            <span class="rs-span-track" aria-hidden="true">
              <span
                style={{ left: percent(start_us, extent), width: percent(duration_us, extent) }}
              >
                {kind === 'client' && <StageBar trace={trace} scaleUs={duration_us} />}
              </span>
            </span>
            <span class="rs-span-time">
              <strong>{formatMicros(duration_us)}</strong>{' '}
              <span class="rs-muted">from {formatMicros(start_us)}</span>
            </span>
          </li>
        ))}
      </ol>
    </div>
  );
}

function attributesOf({ trace_id, spans }: Trace): [string, string][] {
  const attributes = spans.flatMap(({ kind, attributes }) =>
    Object.entries(attributes).map(([name, value]): [string, string] => [
      `${kind}: ${name}`,
      formatFact(value),
    ]),
  );
  return [['trace id', trace_id], ...attributes];
}

/** Each row's sampled call on one scale, and folded under it, that call's waterfall. */
export function Traces({ traces }: { traces: Trace[] }) {
  if (traces.length === 0) return null;
  const longest = Math.max(...traces.map(latencyOf));
  const choose = traces.length > 1 ? ' Open a row for its spans.' : '';
  return (
    <Section
      title="Where one call’s time goes"
      lead={`Of the calls that were traced in each gRPC row, the one of median duration. It is one call, not an average.${choose}`}
    >
      <div class="rs-traces">
        {traces.map((trace, index) => (
          <details key={trace.trace_id} data-trace={trace.row} open={index === 0}>
            <summary>
              <span class="rs-row-name">{trace.row}</span>
              <StageBar trace={trace} scaleUs={longest} />
              <strong>{formatMicros(latencyOf(trace))}</strong>
            </summary>
            <div class="rs-trace">
              <Stages trace={trace} />
              <Waterfall trace={trace} />
              <Facts title="Attributes" facts={attributesOf(trace)} />
            </div>
          </details>
        ))}
      </div>
      <dl class="rs-stage-key">
        {Object.entries(STAGES).map(([stage, { title, holds }]) => (
          <div data-stage={stage}>
            <dt>{title}</dt>
            <dd>{holds}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
