// The projector: one question with the class's votes. It requests no names, only counts.
import { useRef, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import type { ClassInfo, Manifest } from '../client/types';
import { classPath } from '../client/urls';
import { presetParams } from '../lab/offer';
import { ignoreSecondClick } from '../widget/dom';
import { Notice } from '../widget/Notice';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { JoinAt } from './JoinAt';
import { Measured } from './Measured';
import { ErrorMessage, InlineCode, pluralize } from './parts';
import type { Question } from './question';
import { tally } from './tally';
import { useAction } from './use-action';
import { useDemo } from './use-demo';
import { useFit } from './use-fit';

const PERIOD_MS = 1500;

interface Props {
  connection: Connection;
  instructor: InstructorApi;
  info: ClassInfo;
  /** Each lab as the pages know it, and as the course offers it. */
  built: Manifest[];
  offered: Manifest[];
}

function Bars(props: { question: Question; counts: number[]; votes: boolean; revealed: boolean }) {
  const { question, counts, votes, revealed } = props;
  return (
    <ol class="rs-tally" aria-label="Predictions" data-revealed={revealed || undefined}>
      {tally(question, counts).bars.map(({ text, count, percent }, index) => {
        const right = revealed && index === question.answer;
        return (
          <li data-right={right || undefined}>
            <span>
              <InlineCode text={text} /> {right && <span class="rs-verdict">the answer</span>}
            </span>
            {votes && (
              <span class="rs-votes">
                <strong>{Math.round(percent)}%</strong> <span class="rs-muted">({count})</span>
              </span>
            )}
            <span class="rs-tally-bar" aria-hidden="true">
              <span style={{ width: `${votes ? percent : 0}%` }} />
            </span>
          </li>
        );
      })}
    </ol>
  );
}

function Slide(props: Props & { question: Question; votes: boolean }) {
  const { connection, instructor, question, votes } = props;
  const { value, failure: stale } = usePolled(instructor.predictions, PERIOD_MS);
  const [revealed, setRevealed] = useState(false);
  const [measuring, setMeasuring] = useState(false);
  const demo = useDemo(connection.api);
  const { act, failure } = useAction();
  function toggleAnswer() {
    // From here on the votes are final.
    if (!revealed) void act(() => instructor.reveal(question.id));
    setRevealed(!revealed);
    setMeasuring(false);
  }
  const counts = value?.[question.id] ?? [];
  // The instructor may also run a lab that the course leaves out.
  const [built, manifest = built] = [props.built, props.offered].map((all) =>
    all.find(({ id }) => id === question.lab),
  );
  const params = built && manifest && presetParams(built, manifest, question.preset ?? 'default');
  // A result gives the answer away, so it waits for the instructor to reveal it or to run it.
  const measured = manifest && params && (revealed || measuring);
  return (
    <div class="rs-slide">
      <div>
        <p class="rs-eyebrow">
          Predict · {question.page.title}
          {value && ` · ${pluralize(tally(question, counts).total, 'prediction')}`}
        </p>
        <h2>
          <InlineCode text={question.text} />
        </h2>
      </div>
      <div class="rs-slide-body">
        <div class="rs-slide-votes">
          <Bars {...{ question, counts, votes, revealed }} />
          <div class="rs-actions" onClickCapture={ignoreSecondClick}>
            <button type="button" class="rs-button rs-primary" onClick={toggleAnswer}>
              {question.answer === null
                ? 'Make the votes final'
                : revealed
                  ? 'Hide the answer'
                  : 'Reveal the answer'}
            </button>
            {manifest && params && (
              <button
                type="button"
                class="rs-button"
                aria-disabled={demo.inProgress}
                onClick={() => {
                  setMeasuring(true);
                  void demo.start(manifest.id, params);
                }}
              >
                Measure it now
              </button>
            )}
            {!manifest && <p class="rs-muted">No lab measures this question.</p>}
          </div>
          <ErrorMessage>
            {demo.failure ?? failure ?? (stale && `${stale} The counts may be out of date.`)}
          </ErrorMessage>
        </div>
        {measured && (
          <Measured
            {...{ connection, manifest, params }}
            claim={question.claim}
            demo={demo.watch}
          />
        )}
      </div>
    </div>
  );
}

/** `first` is a question's id, or empty for the first of all. */
export function Projector(props: Props & { questions: Question[]; first: string }) {
  const { questions, first } = props;
  const screen = useRef<HTMLDivElement>(null);
  const stage = useFit();
  const [id, setId] = useState(first || questions[0]?.id);
  const [votes, setVotes] = useState(true);
  const index = questions.findIndex((question) => question.id === id);
  const question = questions[index];

  function show(next: Question | undefined) {
    if (!next) return;
    history.replaceState(null, '', classPath(next.id));
    setId(next.id);
  }
  const step = (words: string, to: Question | undefined) => (
    <button type="button" class="rs-button rs-small" aria-disabled={!to} onClick={() => show(to)}>
      {words}
    </button>
  );
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : screen.current?.requestFullscreen();

  return (
    <div ref={screen} class="rs-panel rs-projector">
      <div ref={stage} class="rs-stage">
        {question ? (
          <Slide key={question.id} {...props} question={question} votes={votes} />
        ) : (
          <Notice tone="warning" title="The pages no longer ask this question">
            <p>Choose another below.</p>
          </Notice>
        )}
      </div>
      {props.info.mode !== 'open' && <JoinAt info={props.info} />}
      <div class="rs-actions rs-field rs-remote">
        {step('Previous', questions[index - 1])}
        <select
          aria-label="Question"
          value={index}
          onInput={({ currentTarget }) => show(questions[Number(currentTarget.value)])}
        >
          {questions.map(({ text }, at) => (
            <option value={at}>
              {at + 1}. {text.replaceAll('`', '')}
            </option>
          ))}
        </select>
        {step('Next', questions[index + 1])}
        <button type="button" class="rs-button rs-small" onClick={() => setVotes(!votes)}>
          {votes ? 'Hide the bars' : 'Show the bars'}
        </button>
        <a href={classPath()}>Class page</a>
        {document.fullscreenEnabled && (
          <button type="button" class="rs-button rs-small" onClick={toggleFullScreen}>
            Full screen
          </button>
        )}
      </div>
    </div>
  );
}
