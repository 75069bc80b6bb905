import { classPath } from '../client/urls';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { Card, ErrorMessage, InlineCode, focusCard, pluralize } from './parts';
import type { Question } from './question';
import { tally } from './tally';
import { useAction } from './use-action';

const PERIOD_MS = 3000;
const LEAD =
  'Students answer the “Predict” boxes on the pages, and your own polls on theirs. The projector opens in its own tab, and shows no names.';

export function QuestionsCard(props: { instructor: InstructorApi; questions: Question[] }) {
  const { instructor, questions } = props;
  const { value: counts, failure: stale, refresh } = usePolled(instructor.predictions, PERIOD_MS);
  const { act, failure } = useAction(refresh);
  const totalOf = (question: Question) => tally(question, counts?.[question.id]).total;
  const answered = questions.filter((question) => totalOf(question) > 0);
  const others = questions.filter((question) => totalOf(question) === 0);

  function entry(question: Question) {
    const { id, text, page } = question;
    const total = totalOf(question);
    const clear = ({ currentTarget }: { currentTarget: Element }) => {
      const cost = 'If a task asks it, those who have not handed that in must answer again.';
      if (!confirm(`Delete ${pluralize(total, 'prediction')} on this question? ${cost}`)) return;
      focusCard(currentTarget);
      void act(() => instructor.resetPredictions(id));
    };
    return (
      <li key={id}>
        <div>
          <p id={`${id}-text`}>
            <InlineCode text={text} />
          </p>
          <p class="rs-muted">
            <a href={page.path}>{page.title}</a>
            {` · ${id}`}
            {total > 0 && ` · ${pluralize(total, 'prediction')}`}
          </p>
        </div>
        <div class="rs-actions">
          {total > 0 && (
            <button
              type="button"
              class="rs-button rs-small"
              aria-describedby={`${id}-text`}
              onClick={clear}
            >
              Clear
            </button>
          )}
          <a
            class="rs-button rs-small"
            href={classPath(id)}
            target="_blank"
            aria-describedby={`${id}-text`}
          >
            Project
          </a>
        </div>
      </li>
    );
  }

  const open = (
    <a class="rs-button" href={classPath(answered[0]?.id ?? '')} target="_blank">
      Open the projector
    </a>
  );
  return (
    <Card title="Predictions" lead={LEAD} action={open}>
      <ErrorMessage>{failure ?? stale}</ErrorMessage>
      {counts && answered.length === 0 && <p class="rs-empty">No student has predicted yet.</p>}
      {answered.length > 0 && <ul class="rs-questions">{answered.map(entry)}</ul>}
      {others.length > 0 && (
        <details>
          <summary>{pluralize(others.length, 'question')} with no predictions</summary>
          <ul class="rs-questions">{others.map(entry)}</ul>
        </details>
      )}
    </Card>
  );
}
