import type { Manifest, Queue, QueuedRun } from '../client/types';
import { runPath } from '../client/urls';
import { STATUS_WORDS, formatDuration, formatNumber } from '../lab/format';
import { describeAsked } from '../lab/vary';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { Card, ErrorMessage, focusCard, pluralize } from './parts';
import { useAction } from './use-action';

const PERIOD_MS = 1500;

function summarize({ runs, slots }: Queue): string {
  const running = runs.filter(({ status }) => status === 'running').length;
  return `${running} running on ${pluralize(slots, 'slot')}, ${formatNumber(runs.length - running)} waiting.`;
}

function whose({ names, callers }: QueuedRun): string {
  if (names.length === 0) return pluralize(callers, 'caller');
  const others = callers - names.length;
  return names.join(', ') + (others > 0 ? ` and ${formatNumber(others)} more` : '');
}

function Callers({ run: { names, callers } }: { run: QueuedRun }) {
  if (names.length === 0) return <>{pluralize(callers, 'caller')}</>;
  return (
    <>
      {names.map((name, index) => (
        <>
          {index > 0 && ', '}
          <bdi>{name}</bdi>
        </>
      ))}
      {callers > names.length && ` and ${formatNumber(callers - names.length)} more`}
    </>
  );
}

export function QueueCard(props: { instructor: InstructorApi; manifests: Manifest[] }) {
  const { instructor, manifests } = props;
  const { value: queue, failure: stale, refresh } = usePolled(instructor.queue, PERIOD_MS);
  const { act, failure } = useAction(refresh);

  // Only a run that was moved there is sure to stay at the front.
  const front = queue?.runs.find(({ status, moved }) => status === 'queued' && moved);

  function entry(run: QueuedRun) {
    const { id, status, position, estimate_s: waitS, priority, moved } = run;
    const manifest = manifests.find(({ id }) => id === run.lab);
    const asked = describeAsked(manifest, run);
    const which = (
      <span class="sr-only">
        : {run.title}, {asked}
      </span>
    );
    const move = (front: boolean, words: string) => (
      <button
        type="button"
        class="rs-button rs-small"
        onClick={({ currentTarget }) => {
          focusCard(currentTarget);
          void act(() => instructor.move(id, front));
        }}
      >
        {words}
        {which}
      </button>
    );
    const cancel = ({ currentTarget }: { currentTarget: Element }) => {
      if (!confirm(`End this run of “${run.title}” (${asked}) for ${whose(run)}?`)) return;
      focusCard(currentTarget);
      void act(() => instructor.cancel(id));
    };
    const canMove = status === 'queued' && !priority;
    const waits = status === 'queued' && (priority || !queue?.paused) && Boolean(waitS);
    return (
      <li key={id} data-queued-run={id}>
        <div class="rs-queue-place">
          <span class="rs-status" data-status={status}>
            {position === null ? STATUS_WORDS[status] : `Position ${position}`}
          </span>
          {waits && <span class="rs-muted">in about {formatDuration(waitS ?? 0)}</span>}
        </div>
        <div>
          <p>
            <a href={runPath(id)}>{run.title}</a> <span class="rs-muted">{asked}</span>{' '}
            {priority && <span class="rs-tag">priority</span>}{' '}
            {moved && canMove && <span class="rs-tag">moved up</span>}{' '}
            {run.callers > 1 && <span class="rs-tag">shared</span>}
          </p>
          <p class="rs-muted">
            <Callers run={run} />
          </p>
        </div>
        <div class="rs-actions">
          {canMove && id !== front?.id && move(true, 'Move to front')}
          {canMove && moved && move(false, 'Move back')}
          <button type="button" class="rs-button rs-small" onClick={cancel}>
            Cancel{which}
          </button>
        </div>
      </li>
    );
  }

  const toggle = queue && (
    <button
      type="button"
      class={queue.paused ? 'rs-button rs-primary' : 'rs-button'}
      onClick={() => act(() => instructor.pause(!queue.paused))}
    >
      {queue.paused ? 'Resume the queue' : 'Pause the queue'}
    </button>
  );
  return (
    <Card title="Queue" lead={queue ? summarize(queue) : 'Loading…'} action={toggle}>
      <ErrorMessage>
        {failure ?? (stale && `${stale} What is shown may be out of date.`)}
      </ErrorMessage>
      {queue?.paused && (
        <p class="rs-notice rs-warning" role="status">
          Paused. Runs are accepted and wait. One under way finishes, and yours still start.
        </p>
      )}
      {queue?.runs.length === 0 && <p class="rs-empty">Nothing is running or waiting.</p>}
      {queue && queue.runs.length > 0 && (
        <ul class="rs-queue" aria-label="Runs">
          {queue.runs.map(entry)}
        </ul>
      )}
    </Card>
  );
}
