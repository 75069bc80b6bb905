import { useMemo, useState } from 'preact/hooks';
import { Markdown } from '../class/Markdown';
import { Card, ErrorMessage, pluralize } from '../class/parts';
import { formatDue, standingWords } from '../class/standing';
import { useAction } from '../class/use-action';
import type { MyAssignment, MyTask, Receipt } from '../client/types';
import { paramsPath, runPath } from '../client/urls';
import type { Answer } from './answer';
import type { Shared } from './Course';
import { PollBox } from './PollBox';
import { WrittenAnswer } from './WrittenAnswer';

interface TaskProps extends Shared {
  assignment: string;
  task: MyTask;
  answers: Map<string, Answer>;
}

function Doing(props: TaskProps) {
  const { task, site, takesCode } = props;
  if (task.kind === 'written') return <WrittenAnswer {...props} />;
  if (task.kind === 'prediction') {
    const built = site.questions.find(({ id }) => id === task.question);
    const poll = task.poll ?? (built && { ...built, has_answer: true });
    if (!poll) return <p>The pages no longer ask this question. Tell your instructor.</p>;
    return <PollBox {...props} poll={poll} />;
  }
  const [done] = task.work?.runs ?? [];
  const isRun = task.kind === 'run';
  const path = isRun
    ? paramsPath(task.lab ?? '', task.params ?? {})
    : site.exercises[task.exercise ?? ''];
  return (
    <p class="rs-actions">
      <a class="rs-button rs-small" href={path}>
        {isRun ? 'Open the lab with these values' : 'Open the exercise'}
      </a>
      {done && <a href={runPath(done)}>The run that counts</a>}
      {!isRun && !takesCode && !done && (
        <span class="rs-muted">This site does not run students’ code. Ask how to show yours.</span>
      )}
    </p>
  );
}

function TaskItem(props: TaskProps) {
  const { title, text, points, standing, comment } = props.task;
  return (
    <li class="rs-section" aria-label={title}>
      <div class="rs-task-head">
        <h3>{title}</h3>
        {standing.late && <span class="rs-tag">late</span>}
        <span class="rs-standing" data-state={standing.state}>
          {standingWords(standing, points)}
        </span>
        {standing.state !== 'marked' && <span class="rs-muted">{pluralize(points, 'point')}</span>}
      </div>
      <Markdown text={text} />
      <Doing {...props} />
      {comment && (
        <p class="rs-notice rs-written">
          <strong>The marker’s comment</strong>
          {comment}
        </p>
      )}
    </li>
  );
}

function Receipts({ receipts, tasks }: { receipts: Receipt[]; tasks: number }) {
  return (
    <ul class="rs-receipts" aria-label="Receipts" aria-live="polite">
      {receipts.toReversed().map((each) => (
        <li key={each.receipt}>
          Receipt <code>{each.receipt}</code>: {each.tasks.length} of {pluralize(tasks, 'task')},{' '}
          {formatDue(each.at)} {each.late && <span class="rs-tag">late</span>}
        </li>
      ))}
    </ul>
  );
}

function progressOf({ is_open, opens, due, tasks, points, total }: MyAssignment): string {
  if (!is_open) return `Opens ${formatDue(opens ?? due)}. Due ${formatDue(due)}.`;
  const done = tasks.filter(({ work }) => work).length;
  return `Due ${formatDue(due)}. ${done} of ${pluralize(tasks.length, 'task')} done, and ${total ?? 0} of ${pluralize(points, 'point')} so far.`;
}

/** Every assignment in a line, for the top of the page. */
export function Overview({ assignments }: { assignments: MyAssignment[] }) {
  if (assignments.length === 0) return <p class="rs-empty">This course has no assignments.</p>;
  return (
    <Card title="What is due">
      {assignments.map((each) => (
        <p key={each.id}>
          {each.is_open ? <a href={`#assignment-${each.id}`}>{each.title}</a> : each.title}
          <br />
          <span class="rs-muted">{progressOf(each)}</span>
        </p>
      ))}
    </Card>
  );
}

export function AssignmentCard({ assignment, ...shared }: Shared & { assignment: MyAssignment }) {
  const { id, title, text, due, tasks } = assignment;
  const answers = useMemo(() => new Map<string, Answer>(), []);
  const [newest, setNewest] = useState<Receipt>();
  const [unsaved, setUnsaved] = useState(false);
  const { act, busy, failure } = useAction(shared.refresh);

  async function handIn() {
    await Promise.all([...answers.values()].map((answer) => answer.save()));
    const isBehind = [...answers.values()].some(({ isSaved }) => !isSaved);
    setUnsaved(isBehind);
    if (isBehind) return;
    const versions = [...answers].map(([task, { draft }]) => [task, draft.version] as const);
    setNewest(await shared.student.handIn(id, Object.fromEntries(versions)));
  }
  // It is shown at once, even if the backend is gone a moment later.
  const isListed = !newest || assignment.receipts.some(({ receipt }) => receipt === newest.receipt);
  const receipts = isListed ? assignment.receipts : [...assignment.receipts, newest];
  return (
    <Card id={`assignment-${id}`} title={title} lead={progressOf(assignment)}>
      <Markdown text={text} />
      <ol class="rs-tasks">
        {tasks.map((task) => (
          <TaskItem key={task.id} {...shared} {...{ task, answers }} assignment={id} />
        ))}
      </ol>
      <div class="rs-actions">
        <button
          type="button"
          class="rs-button rs-primary"
          aria-disabled={busy}
          onClick={() => busy || act(handIn)}
        >
          Hand in
        </button>
        <span class="rs-muted">
          {Date.parse(due) < Date.now()
            ? 'The due time has passed. New work is still taken, and is flagged as late.'
            : 'This secures all that you have done. You can hand in again, and the last one counts.'}
        </span>
      </div>
      <ErrorMessage>
        {failure || unsaved ? `Not handed in. ${failure ?? 'An answer above is not saved.'}` : null}
      </ErrorMessage>
      <Receipts receipts={receipts} tasks={tasks.length} />
    </Card>
  );
}
