import { WITHDRAWN, announceLab } from '../lab/announce';
import type { LabActions, LabState } from '../lab/controller';
import { isLive } from '../lab/run-state';
import type { Manifest } from '../lab/types';
import { runPath } from '../lab/urls';
import { Claims } from './Claims';
import { HowToStart, Notice, ProblemNotice } from './Notice';
import { ParamForm } from './ParamForm';
import { RunView } from './RunView';

interface Props {
  id: string;
  manifest: Manifest;
  state: LabState;
  actions?: LabActions;
}

export function LabWidget({ id, manifest, state, actions }: Props) {
  const { problem, ticket, watch } = state;
  const run = watch.state?.run;
  return (
    <>
      <p class="sr-only" role="status">
        {announceLab(state)}
      </p>
      <ParamForm id={id} manifest={manifest} state={state} actions={actions} />
      <div class="rs-body">
        {problem && <ProblemNotice problem={problem} />}
        {ticket?.withdrawn && run && isLive(run) && (
          <Notice tone="info" title="Withdrawn">
            <p>{WITHDRAWN}</p>
          </Notice>
        )}
        {!watch.state && watch.reconnecting && !problem && (
          <Notice tone="warning" title="No backend is answering">
            <p>Your last run will appear here once it is back.</p>
            <HowToStart />
          </Notice>
        )}
        {watch.state ? (
          <RunView
            key={watch.state.run.id}
            state={watch.state}
            manifest={manifest}
            reconnecting={watch.reconnecting}
            cancelling={state.pending === 'cancel'}
          >
            {run?.status === 'succeeded' && ticket?.previousId && (
              <a href={runPath(ticket.previousId, run.id)}>Compare with the previous run</a>
            )}
          </RunView>
        ) : (
          <Claims manifest={manifest} run={null} />
        )}
      </div>
    </>
  );
}
