import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../client/api';
import type { Manifest, Run } from '../client/types';
import { runPath } from '../client/urls';
import { describeFailure } from '../lab/failure';
import { briefColumns } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { SummaryTable } from '../widget/ResultTables';
import { RunParams } from '../widget/RunHeader';

/** A run as a marker needs it: what was asked, its headline and its table. */
export function CitedRun({ api, id, manifests }: { api: Api; id: string; manifests: Manifest[] }) {
  const [run, setRun] = useState<Run | string>('Loading the run…');
  useEffect(() => void api.run(id).catch(describeFailure).then(setRun), [id]);
  if (typeof run === 'string') return <p class="rs-muted">{run}</p>;
  const manifest = manifests.find((each) => each.id === run.lab);
  const columns = manifest ? briefColumns(manifest, run) : run.columns;
  return (
    <div class="rs-section">
      <a href={runPath(id)} target="_blank">
        {run.title}
      </a>
      <RunParams run={run} manifest={manifest} />
      {run.headline && <p>{run.headline}</p>}
      {run.rows.length > 0 && <SummaryTable run={{ ...run, columns }} names={rowNames({ run })} />}
    </div>
  );
}
