import { myRunsPath, runPath } from '../client/urls';
import { announceWatch } from '../lab/announce';
import type { Followed, Following } from '../lab/following';
import { STATUS_WORDS } from '../lab/format';
import { describeProgress, whoCancelled } from '../lab/progress';
import { isLive, type RunState } from '../lab/run-state';
import { ignoreSecondClick } from './dom';
import { useCountdown } from './use-countdown';

const MAX_SHOWN = 2;

type Actions = Pick<Following, 'cancel' | 'dismiss'>;

function describeEnd({ run }: RunState): string {
  const detail = run.headline ?? run.error?.message ?? whoCancelled(run) ?? '';
  return `${STATUS_WORDS[run.status]}. ${detail}`;
}

function Entry(props: { followed: Followed; state: RunState; actions: Actions }) {
  const { followed, state, actions } = props;
  const { id, watch, cancelling, withdrawn, failure } = followed;
  const { run, samples } = state;
  const waitS = useCountdown(run.status === 'queued' ? watch.startsAtMs : null);
  const mine = isLive(run) && !withdrawn;

  function words(): string {
    if (!isLive(run)) return describeEnd(state);
    if (withdrawn) return 'You have withdrawn. It goes on for others.';
    if (failure) return `Not cancelled. ${failure}`;
    if (watch.reconnecting) return 'Connection lost. Reconnecting…';
    return cancelling ? 'Cancelling…' : describeProgress(state, waitS) || STATUS_WORDS[run.status];
  }

  return (
    <li data-bar-run={id}>
      <div>
        <a href={runPath(id)}>{run.title}</a>
        <p>{words()}</p>
      </div>
      <button
        type="button"
        aria-disabled={mine && cancelling}
        onClick={() => (mine ? actions.cancel(id) : actions.dismiss(id))}
      >
        {mine ? 'Cancel' : 'Dismiss'}
        <span class="sr-only">: {run.title}</span>
      </button>
      {mine && <progress aria-label={run.title} max={1} value={samples.at(-1)?.progress ?? 0} />}
    </li>
  );
}

/** The reader's runs, in a corner of every page. `shown` has those that the page itself shows. */
export function RunBar(props: { runs: Followed[]; shown: Set<string>; actions: Actions }) {
  const { shown, actions } = props;
  const entries = props.runs.flatMap((followed) => {
    const { state } = followed.watch;
    const isOver = !state || !isLive(state.run) || followed.withdrawn;
    return state && !(isOver && shown.has(followed.id)) ? { followed, state, isOver } : [];
  });
  if (entries.length === 0) return null;
  const ended = entries.filter(({ isOver, followed }) => isOver && !followed.withdrawn);
  return (
    <aside
      class="rs-run-bar print:hidden"
      aria-label="Your runs"
      onClickCapture={ignoreSecondClick}
    >
      <ul>
        {entries.slice(0, MAX_SHOWN).map(({ followed, state }) => (
          <Entry key={followed.id} {...{ followed, state, actions }} />
        ))}
      </ul>
      {entries.length > MAX_SHOWN && (
        <a href={myRunsPath()}>{entries.length - MAX_SHOWN} more in My runs</a>
      )}
      <p class="sr-only" aria-live="polite">
        {ended.map(({ followed }) => announceWatch(followed.watch)).join(' ')}
      </p>
    </aside>
  );
}
