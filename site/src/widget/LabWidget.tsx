import type { Connection } from '../client/connection';
import type { SessionState } from '../client/session';
import type { Manifest, Params, QueuePosition } from '../client/types';
import { recordingPath, runPath } from '../client/urls';
import { WITHDRAWN, announceLab } from '../lab/announce';
import type { LabActions } from '../lab/controller';
import type { LabState } from '../lab/lab-state';
import { recordedPreset } from '../lab/offer';
import { draftOf } from '../lab/params';
import { isLive } from '../lab/run-state';
import { NoBackend, Notice, ProblemNotice, StartupNotice } from './Notice';
import { onDemand } from './on-demand';
import { ParamForm } from './ParamForm';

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

const RunView = onDemand(async () => (await import('./RunView')).RunView);
const SessionStatus = onDemand(async () => (await import('./SessionStatus')).SessionStatus);
const JoinForm = onDemand(async () => (await import('./JoinForm')).JoinForm);
const EarlierResult = onDemand(async () => (await import('./EarlierResult')).EarlierResult);

function showsSession({ info, expired }: SessionState): boolean {
  return info !== null && (info.mode !== 'open' || info.you !== null || expired === 'instructor');
}

/** Whether the run has to wait. One that finds a free slot is queued too, for an instant. */
function mustWait(queue: QueuePosition | null | undefined): boolean {
  return Boolean(queue && (queue.paused || queue.position > 1 || queue.estimate_s > 0));
}

/** A lab's form, notices and run, rendered from the controller's state. */
export function LabWidget(props: LabWidgetProps & Live) {
  const { id, compact, state, actions, connection } = props;
  const { manifest, sessionState, problem, saved, watch } = state;
  const run = watch.state?.run;
  const finished = run?.status === 'succeeded';
  const recorded =
    finished &&
    !run.vary &&
    recordedPreset(props.manifest, manifest, draftOf(manifest, run.params));

  /** For a button that goes away once it is clicked. */
  function focusRunButton() {
    document.querySelector<HTMLElement>(`#${id} [data-focus-home]`)?.focus({ preventScroll: true });
  }

  function startWith(params: Params) {
    focusRunButton();
    void actions?.startWith(params);
  }

  function startAnyway() {
    focusRunButton();
    void actions?.startAnyway();
  }

  return (
    <>
      <p class="sr-only" role="status">
        {announceLab(state)}
      </p>
      <ParamForm {...{ id, manifest, compact, state, actions }}>
        {connection && showsSession(sessionState) && (
          <SessionStatus sessionState={sessionState} session={connection.session} />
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
        {problem && (
          <ProblemNotice problem={problem}>
            {problem.kind === 'unavailable' && (
              <p class="print:hidden">
                <button type="button" class="rs-text-button" onClick={startAnyway}>
                  Try anyway
                </button>
              </p>
            )}
          </ProblemNotice>
        )}
        {saved?.withdrawn && run && isLive(run) && (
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
            startsAtMs={watch.startsAtMs}
            whileQueued={
              connection &&
              !watch.state.run.vary &&
              mustWait(watch.state.queue) && (
                <EarlierResult
                  http={connection.http}
                  manifest={manifest}
                  waiting={watch.state.run}
                />
              )
            }
            startWith={startWith}
            cancelling={state.pending === 'cancel'}
          >
            {finished && saved?.previousId && (
              <a href={runPath(saved.previousId, run.id)}>Compare with the previous run</a>
            )}
            {recorded && <a href={recordingPath(manifest.id, recorded.id)}>See the recording</a>}
          </RunView>
        )}
      </div>
    </>
  );
}
