// The marking screen: one task, one student at a time, with the runs that they cite.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Api } from '../client/api';
import type { GridTask, Manifest, Submission } from '../client/types';
import { classPath, markingPath } from '../client/urls';
import { describeFailure } from '../lab/failure';
import { Fold } from '../widget/parts';
import { CitedRun } from './CitedRun';
import type { InstructorApi } from './instructor-api';
import { Markdown } from './Markdown';
import { Card, ErrorMessage, pluralize } from './parts';
import { formatDue, standingWords } from './standing';
import { useAction } from './use-action';

interface Props {
  api: Api;
  instructor: InstructorApi;
  manifests: Manifest[];
  /** The page's address, with `assignment`, `task` and perhaps `student`. */
  query: URLSearchParams;
}

const isWaiting = ({ standing }: Submission) => standing.state === 'to_mark';

function Handed({ work, earlier, standing, mark, task }: Submission & { task: GridTask }) {
  if (!work) return <p class="rs-empty">Nothing has been handed in.</p>;
  return (
    <>
      <p class="rs-muted">
        {formatDue(work.at)} {standing.late && <span class="rs-tag">late</span>}{' '}
        {mark && standing.state === 'to_mark' && (
          <span class="rs-tag">changed since it was marked</span>
        )}{' '}
        {task.kind === 'written' && work.runs.length < task.cites && (
          <span class="rs-tag">
            cites {work.runs.length} of {pluralize(task.cites, 'run')}
          </span>
        )}
      </p>
      {work.text !== null && <p class="rs-written">{work.text}</p>}
      {work.choice !== null && <p>They chose option {work.choice + 1}.</p>}
      {earlier.map(({ at, text }) => (
        <Fold title="An earlier answer" detail={formatDue(at)}>
          <p class="rs-written">{text}</p>
        </Fold>
      ))}
    </>
  );
}

type Save = (points: number | null, comment: string) => void;

function MarkForm({ mark, task, save }: Submission & { task: GridTask; save: Save }) {
  const points = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => points.current?.focus({ preventScroll: true }), []);
  function submit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const typed = new FormData(event.currentTarget);
    save(Number(typed.get('points')), String(typed.get('comment')));
  }
  return (
    <form class="rs-section" onSubmit={submit}>
      <div class="rs-field rs-mark-points">
        <label for="mark-points">Points, out of {task.points}</label>
        <div class="rs-input">
          <input
            ref={points}
            id="mark-points"
            name="points"
            type="number"
            required
            min={0}
            max={task.points}
            step="any"
            defaultValue={String(mark?.points ?? '')}
          />
        </div>
      </div>
      <div class="rs-field">
        <label for="mark-comment">Comment, which the student sees</label>
        <textarea
          id="mark-comment"
          class="rs-textarea"
          name="comment"
          rows={3}
          maxLength={2000}
          defaultValue={mark?.comment ?? ''}
        />
      </div>
      <div class="rs-actions">
        <button type="submit" class="rs-button rs-primary">
          Save, and go to the next
        </button>
        {mark && (
          <button type="button" class="rs-text-button" onClick={() => save(null, '')}>
            Take back the mark of {mark.points}
            {mark.by && ` by ${mark.by}`}
          </button>
        )}
      </div>
    </form>
  );
}

export function Marking({ api, instructor, manifests, query }: Props) {
  const place = { assignment: query.get('assignment') ?? '', task: query.get('task') ?? '' };
  const [task, setTask] = useState<GridTask | string>('Loading…');
  const [all, setAll] = useState<Submission[]>([]);
  const [studentId, setStudentId] = useState(Number(query.get('student')));
  const [saved, setSaved] = useState('');
  const { act, busy, failure } = useAction();

  async function load(): Promise<Submission[]> {
    const found = await instructor.submissions(place);
    setAll(found.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })));
    return found;
  }
  useEffect(() => {
    const first = async () => {
      const [{ assignments }, found] = await Promise.all([instructor.grid(), load()]);
      setStudentId((id) => id || ((found.find(isWaiting) ?? found[0])?.student ?? 0));
      const { tasks = [] } = assignments.find(({ id }) => id === place.assignment) ?? {};
      return tasks.find(({ id }) => id === place.task) ?? 'The course has no such task.';
    };
    void first().catch(describeFailure).then(setTask);
  }, []);

  const back = <a href={classPath()}>Back to the class</a>;
  const current = all.find(({ student }) => student === studentId) ?? all[0];
  if (typeof task === 'string' || !current) {
    return (
      <Card
        title="Marking"
        lead={typeof task === 'string' ? task : 'The class has no students.'}
        action={back}
      />
    );
  }

  function show(student: number) {
    history.replaceState(null, '', markingPath(place.assignment, place.task, student));
    setStudentId(student);
  }
  const save: Save = (points, comment) => {
    if (busy) return;
    setSaved('');
    void act(async () => {
      const { student, name, seen } = current;
      // After a refusal too, which is most likely about something that has changed.
      const marking = instructor.mark({ ...place, student, seen, points, comment });
      await marking.catch(() => undefined);
      const fresh = await load();
      await marking;
      setSaved(points === null ? `Took back the mark of ${name}.` : `Saved ${points} for ${name}.`);
      const at = fresh.findIndex((each) => each.student === student);
      const next = [...fresh.slice(at + 1), ...fresh.slice(0, at)].find(isWaiting);
      if (next && points !== null) show(next.student);
    });
  };
  return (
    <Card
      title={`Marking: ${task.title}`}
      lead={`${pluralize(all.filter(isWaiting).length, 'answer')} to mark.`}
      action={back}
    >
      <Markdown text={task.text} />
      {task.notes && (
        <Fold title="Marking notes" open>
          <Markdown text={task.notes} />
        </Fold>
      )}
      <div class="rs-marking">
        <div class="rs-section">
          <div class="rs-field">
            <label for="mark-student">Student</label>
            <select
              id="mark-student"
              value={current.student}
              onInput={({ currentTarget }) => show(Number(currentTarget.value))}
            >
              {all.map(({ student, name, standing }) => (
                <option value={student}>
                  {name}: {standingWords(standing, task.points)}
                </option>
              ))}
            </select>
          </div>
          <Handed {...current} task={task} />
          <MarkForm key={current.student} {...current} {...{ task, save }} />
          <ErrorMessage>{failure}</ErrorMessage>
          <p class="rs-muted" role="status">
            {saved}
          </p>
        </div>
        <section class="rs-section" aria-label="Cited runs">
          {current.work?.runs.map((id) => (
            <CitedRun key={id} {...{ api, id, manifests }} />
          ))}
        </section>
      </div>
    </Card>
  );
}
