import type { Standing } from '../class/membership';
import { WITHDRAWN, announceLab } from '../lab/announce';
import type { Connection } from '../lab/connection';
import type { LabActions, LabState } from '../lab/controller';
import { recordedPreset } from '../lab/offer';
import { draftOf } from '../lab/params';
import { isLive } from '../lab/run-state';
import type { Manifest, Place } from '../lab/types';
import { recordingPath, runPath } from '../lab/urls';
import { NoBackend, Notice, ProblemNotice, StartupNotice } from './Notice';
import { onDemand } from './on-demand';
import { ParamForm } from './ParamForm';
import { RunView } from './RunView';

export interface LabWidgetProps {
  id: string;
  manifest: Manifest;
  /** For a lab amid prose. */
  compact: boolean;
}

interface Live {
  state: LabState;
  /** These two are absent in the static HTML. */
  actions?: LabActions;
  connection?: Connection;
}

const MemberLine = onDemand(async () => (await import('../class/MemberLine')).MemberLine);
const JoinForm = onDemand(async () => (await import('../class/JoinForm')).JoinForm);
const EarlierResult = onDemand(async () => (await import('../class/EarlierResult')).EarlierResult);

function concernsReader({ info, lapsed }: Standing): boolean {
  return info !== null && (info.mode !== 'open' || info.you !== null || lapsed === 'instructor');
}

/** A run that finds a free slot is queued too, but for no time in which to read anything. */
function mustWait(place: Place | null | undefined): boolean {
  return Boolean(place && (place.paused || place.position > 1 || place.estimate_s > 0));
}

export function LabWidget(props: LabWidgetProps & Live) {
  const { id, compact, state, actions, connection } = props;
  const { manifest, standing, problem, ticket, watch } = state;
  const run = watch.state?.run;
  const finished = run?.status === 'succeeded';
  const recorded =
    finished && recordedPreset(props.manifest, manifest, draftOf(manifest, run.params));
  return (
    <>
      <p class="sr-only" role="status">
        {announceLab(state)}
      </p>
      <ParamForm {...{ id, manifest, compact, state, actions }}>
        {connection && concernsReader(standing) && (
          <MemberLine standing={standing} membership={connection.membership} />
        )}
      </ParamForm>
      <div class="rs-body">
        {connection && state.joining && (
          <JoinForm
            id={`${id}-join`}
            connection={connection}
            action="Join and run"
            onDismiss={() => actions?.stopJoining()}
          />
        )}
        {state.startup && (
          <StartupNotice startup={state.startup} clicked={state.pending === 'start'} />
        )}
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
            polling={watch.polling}
            meanwhile={
              connection &&
              mustWait(watch.state.queue) && (
                <EarlierResult
                  http={connection.http}
                  manifest={manifest}
                  waiting={watch.state.run}
                />
              )
            }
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
