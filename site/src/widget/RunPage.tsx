import { useState } from 'preact/hooks';
import type { Api } from '../client/api';
import type { Manifest } from '../client/types';
import { paramsPath, runIdFrom, runPath } from '../client/urls';
import { announceWatch } from '../lab/announce';
import { effectiveParams } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { varyFields } from '../lab/vary';
import type { WatchState } from '../lab/watcher';
import { MyRuns } from './MyRuns';
import { NoBackend, Notice } from './Notice';
import { onDemand } from './on-demand';
import { RunView } from './RunView';

const SideBySide = onDemand(async () => (await import('./SideBySide')).SideBySide);

export interface Watched extends WatchState {
  id: string;
}

interface Props {
  watches: Watched[];
  manifests: Manifest[];
  list: Api['mine'];
}

function RunIdForm(props: { label: string; action: string; pathTo: (id: string) => string }) {
  const [invalid, setInvalid] = useState(false);
  function submit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const id = runIdFrom(String(new FormData(event.currentTarget).get('run')));
    if (id) location.assign(props.pathTo(id));
    setInvalid(!id);
  }
  return (
    <form class="rs-field rs-id-form" onSubmit={submit}>
      <label for="run-id">{props.label}</label>
      <div class="rs-actions">
        <div class="rs-input">
          <input
            id="run-id"
            name="run"
            type="text"
            placeholder="Its permanent link or id"
            aria-invalid={invalid}
            aria-describedby="run-id-error"
          />
        </div>
        <button type="submit" class="rs-button">
          {props.action}
        </button>
      </div>
      <p class="rs-field-error" id="run-id-error" aria-live="polite">
        {invalid && 'That is neither a run’s link nor its id.'}
      </p>
    </form>
  );
}

function Absent({ watch }: { watch: Watched }) {
  if (watch.lost !== null) {
    return (
      <Notice tone="error" title="This run cannot be shown">
        <p>
          <code>{watch.id}</code>: {watch.lost}
        </p>
        <p>A run is kept by the installation that made it. Check that the link is whole.</p>
      </Notice>
    );
  }
  if (!watch.reconnecting) return <p class="rs-muted">Loading the run…</p>;
  return (
    <NoBackend advice={watch.advice}>
      Runs are stored by the backend that made them. This page keeps trying.
    </NoBackend>
  );
}

function Content({ watches, manifests, list }: Props) {
  const [first, second] = watches;
  const openAnother = <RunIdForm label="Open a run" action="Open" pathTo={(id) => runPath(id)} />;
  const absent = watches.find(({ state, lost }) => !state || lost !== null);
  if (absent) {
    // A mistyped id does not hide the other run.
    const others = absent.lost === null ? [] : watches.filter((watch) => watch !== absent);
    return (
      <>
        <Absent watch={absent} />
        {others.length > 0 && <Content watches={others} {...{ manifests, list }} />}
        {absent.lost !== null && others.length === 0 && openAnother}
      </>
    );
  }
  if (!first?.state) {
    return (
      <>
        <MyRuns {...{ list, manifests }} />
        {openAnother}
      </>
    );
  }
  const { run } = first.state;
  const manifest = manifests.find(({ id }) => id === run.lab);
  if (second?.state) {
    const names = [...new Set([first.state, second.state].flatMap(rowNames))];
    return (
      <>
        <h2>Two runs side by side</h2>
        {watches.some(({ reconnecting }) => reconnecting) && (
          <Notice tone="warning" title="Connection lost. Reconnecting…" />
        )}
        <SideBySide runs={[run, second.state.run]} names={names} manifests={manifests} />
      </>
    );
  }
  return (
    <>
      <h2>{run.title}</h2>
      <RunView
        state={first.state}
        manifest={manifest}
        reconnecting={first.reconnecting}
        polling={first.polling}
        startsAtMs={first.startsAtMs}
      >
        {manifest && (
          <a
            href={paramsPath(run.lab, {
              ...effectiveParams(manifest, run.params),
              ...varyFields(run),
            })}
          >
            Run again with these
          </a>
        )}
      </RunView>
      <RunIdForm
        label="Compare with another run"
        action="Compare"
        pathTo={(id) => runPath(run.id, id)}
      />
    </>
  );
}

/** The reader's list of runs, or what a permanent link names: one run, or two side by side. */
export function RunPage(props: Props) {
  return (
    <div class="rs-body" tabIndex={-1} data-focus-home>
      <p class="sr-only" role="status">
        {props.watches.map(announceWatch).join(' ')}
      </p>
      <Content {...props} />
    </div>
  );
}
