import type { ComponentChildren } from 'preact';
import type { Manifest, Params, Run } from '../client/types';
import { isWebUrl, runPath } from '../client/urls';
import { STATUS_WORDS, formatTime } from '../lab/format';
import { describeProgress } from '../lab/progress';
import { isLive, isShared, type RunState } from '../lab/run-state';
import { describeEach, type Asked } from '../lab/vary';
import { useCountdown } from './use-countdown';

export interface RunProps {
  state: RunState;
  /** The lab as it stands now. An old run may have outlived it. */
  manifest: Manifest | undefined;
  reconnecting: boolean;
  polling?: boolean | undefined;
  startsAtMs?: number | undefined;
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

export function RunParams({ run, manifest }: { run: Asked; manifest: Manifest | undefined }) {
  return (
    <dl class="rs-asked">
      {Object.entries(describeEach(manifest, run)).map(([name, text]) => (
        <div>
          <dt>{manifest?.params[name]?.label ?? name}</dt>
          <dd>{text}</dd>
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
  const waitS = useCountdown(run.status === 'queued' ? props.startsAtMs : null);
  let words = live ? describeProgress(state, waitS) : run.ended_at && formatTime(run.ended_at);
  if (live && cancelling) words = 'Cancelling…';
  if (reconnecting) words = 'Connection lost. Reconnecting…';
  return (
    <div class="rs-run-header">
      <div class="rs-status-line">
        <span class="rs-status" data-status={run.status}>
          {STATUS_WORDS[run.status]}
        </span>
        {isShared(run) && <span class="rs-tag">shared</span>}
        <span class="rs-status-detail">{words}</span>
        <span class="rs-run-links print:hidden">
          {children}
          <a href={runPath(run.id)}>Permanent link</a>
        </span>
      </div>
      {live && <progress aria-label="Progress" max={1} value={samples.at(-1)?.progress ?? 0} />}
      <RunParams run={run} manifest={manifest} />
      {isShared(run) && live && (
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
