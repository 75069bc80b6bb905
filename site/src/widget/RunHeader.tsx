import type { ComponentChildren } from 'preact';
import type { Manifest, Params, Result, Run } from '../client/types';
import { isWebUrl, runPath } from '../client/urls';
import { PAUSED } from '../lab/announce';
import { STATUS_WORDS, formatDuration, formatTime } from '../lab/format';
import { describeValue, effectiveParams } from '../lab/params';
import { PHASE_WORDS } from '../lab/plots';
import { isLive, type RunState } from '../lab/run-state';

export interface RunProps {
  state: RunState;
  /** The lab as it stands now. An old run may have outlived it. */
  manifest: Manifest | undefined;
  reconnecting: boolean;
  polling?: boolean | undefined;
  cancelling?: boolean;
  /** Shown below the run's position, for as long as it is queued. */
  whileQueued?: ComponentChildren;
  /** Leaves out what a reader of the prose may not want: the claims that were not tested. */
  compact?: boolean;
  /** Starts a run of the same lab, on a page that has its form. */
  startWith?: (params: Params) => void;
  /** Links to put beside the permanent one. */
  children?: ComponentChildren;
}

function detail({ run, queue, samples, estimateS, waiting }: RunState): string {
  if (run.status === 'queued') {
    if (!queue) return 'Asking for a slot';
    if (queue.paused) return `Position ${queue.position}. ${PAUSED}`;
    const wait = queue.estimate_s > 0 ? `, about ${formatDuration(queue.estimate_s)} to wait` : '';
    return `Position ${queue.position} in the queue${wait}`;
  }
  if (run.status !== 'running') return run.ended_at ? formatTime(run.ended_at) : '';
  if (waiting) return waiting;
  const last = samples.at(-1);
  if (!last) return run.chart ? 'Starting the container' : '';
  const left = estimateS ? ` · about ${formatDuration(estimateS * (1 - last.progress))} left` : '';
  return `${Math.round(last.progress * 100)}% · ${PHASE_WORDS[last.phase]}${left}`;
}

export function RunParams({ run, manifest }: { run: Result; manifest: Manifest | undefined }) {
  return (
    <dl class="rs-asked">
      {Object.entries(effectiveParams(manifest, run.params)).map(([name, value]) => (
        <div>
          <dt>{manifest?.params[name]?.label ?? name}</dt>
          <dd>{describeValue(manifest?.params[name], value)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** The run's Grafana links. Only http(s) is linked, since another scheme could run code. */
export function GrafanaLinks({ links }: Pick<Run, 'links'>) {
  if (links.length === 0) return null;
  return (
    <ul class="rs-outside print:hidden" aria-label="This run in Grafana">
      {links.map(({ title, url }) => (
        <li>
          {isWebUrl(url) ? (
            <a href={url} target="_blank" rel="noreferrer">
              Grafana: {title}
              <span class="sr-only"> (opens in a new tab)</span>
            </a>
          ) : (
            `${title}: ${url}`
          )}
        </li>
      ))}
    </ul>
  );
}

/** A run's status, progress and parameters. */
export function RunHeader(props: RunProps) {
  const { state, manifest, reconnecting, polling, cancelling, children } = props;
  const { run, samples } = state;
  const live = isLive(run);
  let words = detail(state);
  if (live && cancelling) words = 'Cancelling…';
  if (reconnecting) words = 'Connection lost. Reconnecting…';
  return (
    <div class="rs-run-header">
      <div class="rs-status-line">
        <span class="rs-status" data-status={run.status}>
          {STATUS_WORDS[run.status]}
        </span>
        {run.shared && <span class="rs-tag">shared</span>}
        <span class="rs-status-detail">{words}</span>
        <span class="rs-run-links print:hidden">
          {children}
          <a href={runPath(run.id)}>Permanent link</a>
        </span>
      </div>
      {live && <progress aria-label="Progress" max={1} value={samples.at(-1)?.progress ?? 0} />}
      <RunParams run={run} manifest={manifest} />
      {run.shared && live && (
        <p class="rs-muted">
          Others asked for the same parameters, so one run serves you all. Cancelling withdraws only
          the reader who cancels.
        </p>
      )}
      {polling && live && (
        <p class="rs-muted">
          The live stream is not getting through, so this updates once a second.
        </p>
      )}
    </div>
  );
}
