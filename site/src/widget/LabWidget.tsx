import { WITHDRAWN, announceLab } from '../lab/announce';
import type { LabActions, LabState } from '../lab/controller';
import { draftOf, matchingPreset } from '../lab/params';
import { isLive } from '../lab/run-state';
import type { Manifest } from '../lab/types';
import { recordingPath, runPath } from '../lab/urls';
import { NoBackend, Notice, ProblemNotice } from './Notice';
import { ParamForm } from './ParamForm';
import { RunView } from './RunView';

export interface LabWidgetProps {
  id: string;
  manifest: Manifest;
  /** For a lab amid prose. */
  compact: boolean;
}

export function LabWidget(props: LabWidgetProps & { state: LabState; actions?: LabActions }) {
  const { manifest, compact, state } = props;
  const { problem, ticket, watch } = state;
  const run = watch.state?.run;
  const finished = run?.status === 'succeeded';
  const recorded = finished && matchingPreset(manifest, draftOf(manifest, run.params));
  return (
    <>
      <p class="sr-only" role="status">
        {announceLab(state)}
      </p>
      <ParamForm {...props} />
      <div class="rs-body">
        {problem && <ProblemNotice problem={problem} />}
        {ticket?.withdrawn && run && isLive(run) && (
          <Notice tone="info" title="Withdrawn">
            <p>{WITHDRAWN}</p>
          </Notice>
        )}
        {!watch.state && watch.reconnecting && !problem && (
          <NoBackend advice={watch.advice}>
            Your last run will appear here once it is back.
          </NoBackend>
        )}
        {watch.state && (
          <RunView
            key={watch.state.run.id}
            state={watch.state}
            manifest={manifest}
            compact={compact}
            reconnecting={watch.reconnecting}
            cancelling={state.pending === 'cancel'}
          >
            {finished && ticket?.previousId && (
              <a href={runPath(ticket.previousId, run.id)}>Compare with the previous run</a>
            )}
            {recorded && <a href={recordingPath(manifest.id, recorded.id)}>See the recording</a>}
          </RunView>
        )}
      </div>
    </>
  );
}
