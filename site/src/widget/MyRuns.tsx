import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../client/api';
import { hear } from '../client/tabs';
import type { ListedRun, Manifest, RunList } from '../client/types';
import { labPath, runPath } from '../client/urls';
import { STATUS_WORDS, formatMoment } from '../lab/format';
import { describeAsked } from '../lab/vary';
import { isLive } from '../lab/run-state';
import { usePolled } from './use-polled';

const WHILE_LIVE_MS = 3000;
const OTHERWISE_MS = 60_000;

interface Props {
  /** Fetches a page of the reader's runs. */
  list: Api['mine'];
  manifests: Manifest[];
}

interface Ticks {
  ticked: string[];
  toggle(id: string): void;
}

function Entry({ run, manifests, ticked, toggle }: { run: ListedRun } & Props & Ticks) {
  const manifest = manifests.find(({ id }) => id === run.lab);
  const when = formatMoment(run.created_at);
  const outcome = isLive(run) && run.withdrawn ? 'You have withdrawn. It goes on for others.' : '';
  return (
    <li data-listed-run={run.id}>
      {run.status === 'succeeded' ? (
        <input
          type="checkbox"
          aria-label={`Compare ${run.title}, ${when}`}
          checked={ticked.includes(run.id)}
          onChange={() => toggle(run.id)}
        />
      ) : (
        <span />
      )}
      <div>
        <p class="rs-status-line">
          <a href={runPath(run.id)}>{run.title}</a>
          <span class="rs-status" data-status={run.status}>
            {STATUS_WORDS[run.status]}
          </span>
        </p>
        <p class="rs-muted">
          {when} · {describeAsked(manifest, run)}
        </p>
        <p>{run.headline ?? run.error?.message ?? outcome}</p>
      </div>
    </li>
  );
}

/** One page of the list, which holds the next once that is asked for. */
function Page(props: Props & Ticks & { before?: string }) {
  const { list, manifests, before, ticked, toggle } = props;
  const [hasLive, setHasLive] = useState(false);
  const [kept, setKept] = useState<RunList>();
  const ask = () => list(before ? { before } : {});
  const { value, failure, refresh } = usePolled(
    ask,
    hasLive ? WHILE_LIVE_MS : OTHERWISE_MS,
    before,
  );
  useEffect(() => (before ? undefined : hear('asked', refresh)), []);
  useEffect(() => setHasLive(value?.runs.some(isLive) ?? false), [value]);
  // New runs push others off this page, and the next has begun after those.
  const pushedOff = kept?.runs.filter(({ id }) => !value?.runs.some((run) => run.id === id)) ?? [];
  return (
    <>
      {[...(value?.runs ?? []), ...pushedOff].map((run) => (
        <Entry key={run.id} {...{ run, list, manifests, ticked, toggle }} />
      ))}
      {failure && <li class="rs-field-error">{failure}</li>}
      {!value && !failure && <li class="rs-muted">Loading your runs…</li>}
      {!before && value?.runs.length === 0 && <Empty manifests={manifests} />}
      {kept?.next ? (
        <Page {...{ list, manifests, ticked, toggle }} before={kept.next} />
      ) : (
        value?.next && (
          <li>
            <button type="button" class="rs-button rs-small" onClick={() => setKept(value)}>
              Show older runs
            </button>
          </li>
        )
      )}
    </>
  );
}

function Empty({ manifests }: Pick<Props, 'manifests'>) {
  return (
    <li class="rs-section">
      <p>You have no runs yet. Start one in any lab, and it is listed here.</p>
      <p class="rs-link-list">
        {manifests.map(({ id, title }) => (
          <a href={labPath(id)}>{title}</a>
        ))}
      </p>
    </li>
  );
}

/** The reader's runs, newest first. Two can be ticked, to see them side by side. */
export function MyRuns(props: Props) {
  const [ticked, setTicked] = useState<string[]>([]);
  // A third tick takes the place of the first.
  const toggle = (id: string) =>
    setTicked((ids) => (ids.includes(id) ? ids.filter((x) => x !== id) : [...ids, id].slice(-2)));
  const [first, second] = ticked;
  return (
    <div class="rs-section">
      <div class="rs-my-runs-head">
        <div>
          <h2>My runs</h2>
          <p class="rs-muted">Those made in this browser, and in a class those made as you.</p>
        </div>
        <div aria-live="polite">
          {first && second ? (
            <a class="rs-button rs-small rs-primary" href={runPath(first, second)}>
              Compare these two
            </a>
          ) : (
            <p class="rs-muted">Tick {first ? 'one more' : 'two'} to compare.</p>
          )}
        </div>
      </div>
      <ul class="rs-my-runs" aria-label="My runs">
        <Page {...props} {...{ ticked, toggle }} />
      </ul>
    </div>
  );
}
