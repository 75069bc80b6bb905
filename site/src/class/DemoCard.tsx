import { useState } from 'preact/hooks';
import type { Api } from '../client/api';
import type { Manifest } from '../client/types';
import { announceWatch } from '../lab/announce';
import { presetParams } from '../lab/offer';
import { briefColumns } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { Failure, Warnings } from '../widget/Notice';
import { SummaryTable } from '../widget/ResultTables';
import { RunHeader } from '../widget/RunHeader';
import { Card, ErrorMessage } from './parts';
import { useDemo } from './use-demo';

const LEAD =
  'It goes ahead of the queue, even a paused one. So does “Run lab” on any page, in this browser.';

/** The instructor's form for a run with priority. `manifests` are those of the course. */
export function DemoCard({ api, manifests }: { api: Api; manifests: Manifest[] }) {
  const [choice, setChoice] = useState({ lab: manifests[0]?.id, preset: '' });
  const { start, inProgress, watch, failure } = useDemo(api);
  const manifest = manifests.find(({ id }) => id === choice.lab);
  if (!manifest) return null;
  const preset = choice.preset || (manifest.presets[0]?.id ?? 'default');
  const { state } = watch;
  const run = state?.run;
  const shown = manifests.find(({ id }) => id === run?.lab);

  const submit = (event: Event) => {
    event.preventDefault();
    void start(manifest.id, presetParams(manifest, manifest, preset));
  };
  return (
    <Card title="Your demo" lead={LEAD}>
      <form class="rs-demo" onSubmit={submit}>
        <div class="rs-field">
          <label for="demo-lab">Lab</label>
          <select
            id="demo-lab"
            value={manifest.id}
            onInput={({ currentTarget }) => setChoice({ lab: currentTarget.value, preset: '' })}
          >
            {manifests.map(({ id, title }) => (
              <option value={id}>{title}</option>
            ))}
          </select>
        </div>
        {manifest.presets.length > 0 && (
          <div class="rs-field">
            <label for="demo-preset">Preset</label>
            <select
              id="demo-preset"
              value={preset}
              onInput={({ currentTarget }) => setChoice({ ...choice, preset: currentTarget.value })}
            >
              {manifest.presets.map(({ id, title }) => (
                <option value={id}>{title}</option>
              ))}
            </select>
          </div>
        )}
        <button type="submit" class="rs-button rs-primary" aria-disabled={inProgress}>
          Run with priority
        </button>
      </form>
      <p class="sr-only" role="status">
        {announceWatch(watch)}
      </p>
      <ErrorMessage>{failure}</ErrorMessage>
      {state && <RunHeader {...watch} state={state} manifest={shown} />}
      {run?.status === 'failed' && run.error && <Failure error={run.error} />}
      {shown && run?.status === 'succeeded' && (
        <>
          <SummaryTable
            run={{ ...run, columns: briefColumns(shown, run) }}
            names={rowNames({ run })}
          />
          <Warnings warnings={run.warnings} />
        </>
      )}
    </Card>
  );
}
