import { useEffect, useLayoutEffect } from 'preact/hooks';
import { ErrorMessage, pluralize } from '../class/parts';
import type { ListedRun, MyTask } from '../client/types';
import { runPath, storageKey } from '../client/urls';
import { formatMoment } from '../lab/format';
import { Notice } from '../widget/Notice';
import { isSame, type Answer } from './answer';
import type { Shared } from './Course';
import { useAnswer } from './use-answer';

const MAX_CHARS = 20_000;
const MAX_CITED = 8;

interface Props extends Shared {
  assignment: string;
  task: MyTask;
  /** The assignment's answers, by task, which its Hand in button saves first. */
  answers: Map<string, Answer>;
}

function Citations({
  answer,
  runs,
  wanted,
}: {
  answer: Answer;
  runs: ListedRun[];
  wanted: number;
}) {
  const cited = answer.draft.runs;
  const toggle = (id: string) =>
    answer.edit({ runs: cited.includes(id) ? cited.filter((x) => x !== id) : [...cited, id] });
  const older = cited.filter((id) => !runs.some((run) => run.id === id));
  const entry = (id: string, title: string, headline?: string | null) => (
    <li key={id}>
      <label>
        <input
          type="checkbox"
          checked={cited.includes(id)}
          disabled={!cited.includes(id) && cited.length >= MAX_CITED}
          onChange={() => toggle(id)}
        />
        <span>
          {title} <span class="rs-muted">{headline}</span>
        </span>
      </label>
      <a href={runPath(id)} target="_blank" aria-label={`Open ${title}`}>
        Open
      </a>
    </li>
  );
  return (
    <details>
      <summary>
        Runs that it cites: {cited.length}
        {cited.length < wanted && `, and it should cite ${pluralize(wanted, 'run')}`}
      </summary>
      {runs.length + older.length === 0 && <p class="rs-muted">You have no finished run yet.</p>}
      <ul class="rs-citable">
        {runs.map((run) =>
          entry(run.id, `${run.title}, ${formatMoment(run.created_at)}`, run.headline),
        )}
        {older.map((id) => entry(id, 'An earlier run'))}
      </ul>
    </details>
  );
}

function Conflict({ answer }: { answer: Answer }) {
  const { theirs } = answer;
  return (
    <div role="alert">
      <Notice tone="warning" title="Another tab or device has changed this answer">
        <p>
          Your text above is not saved. {theirs ? 'The other one says:' : 'Fetching the other…'}
        </p>
        {theirs && (
          <>
            <p class="rs-written">{theirs.text}</p>
            <div class="rs-actions">
              <button
                type="button"
                class="rs-button rs-small"
                onClick={() => answer.resolve('mine')}
              >
                Keep mine
              </button>
              <button
                type="button"
                class="rs-button rs-small"
                onClick={() => answer.resolve('theirs')}
              >
                Use the other
              </button>
            </div>
          </>
        )}
      </Notice>
    </div>
  );
}

function statusOf({ isSaved, draft, failure, inConflict }: Answer, { work }: MyTask): string {
  if (!isSaved) return failure || inConflict ? 'Not saved.' : 'Saving…';
  if (work && isSame(draft, { text: work.text ?? '', runs: work.runs }))
    return 'Handed in as it stands.';
  if (work) return 'Saved. This change is not handed in yet.';
  return draft.text ? 'Saved as a draft. It counts once you hand it in.' : '';
}

export function WrittenAnswer({ assignment, task, answers, student, who, runs, refresh }: Props) {
  const key = storageKey(`unsaved/${who}/${assignment}/${task.id}`);
  const answer = useAnswer(key, task.draft, (draft) =>
    student.saveDraft(assignment, task.id, draft),
  );
  useLayoutEffect(() => {
    answers.set(task.id, answer);
    return () => void answers.delete(task.id);
  }, [answer]);
  useEffect(() => void (answer.inConflict && refresh()), [answer.inConflict]);
  return (
    <>
      <textarea
        class="rs-textarea"
        aria-label={`Your answer: ${task.title}`}
        rows={6}
        maxLength={MAX_CHARS}
        value={answer.draft.text}
        onInput={({ currentTarget }) => answer.edit({ text: currentTarget.value })}
        onBlur={() => void answer.save()}
      />
      <p class="rs-muted" role="status">
        {statusOf(answer, task)}
        {answer.draft.text.length >= MAX_CHARS && ' It is as long as an answer can be.'}
      </p>
      <ErrorMessage>{answer.failure && `${answer.failure} This tab keeps your text.`}</ErrorMessage>
      {answer.inConflict && <Conflict answer={answer} />}
      <Citations answer={answer} runs={runs} wanted={task.cites} />
    </>
  );
}
