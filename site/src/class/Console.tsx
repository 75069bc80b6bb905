// All that the instructor, or an assistant, sees once signed in.
import { useMemo, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import type { ClassInfo, CourseState, Manifest } from '../client/types';
import { myCoursePath, printPath } from '../client/urls';
import { Notice } from '../widget/Notice';
import { usePolled } from '../widget/use-polled';
import { AssistantsCard } from './AssistantsCard';
import { DemoCard } from './DemoCard';
import { GridCard } from './GridCard';
import { instructorApi, type InstructorApi } from './instructor-api';
import { Marking } from './Marking';
import { Projector } from './Projector';
import type { Question } from './question';
import { QuestionsCard } from './QuestionsCard';
import { QueueCard } from './QueueCard';
import { RosterCard } from './RosterCard';
import { StudentsCard } from './StudentsCard';

const PERIOD_MS = 5000;
const MODES = {
  open: 'No class is set up.',
  code: 'Students join with the class code, or by a personal link.',
  proxy: 'Students are signed in by your proxy.',
  roster: 'Students come by their personal links.',
};

interface Props {
  connection: Connection;
  info: ClassInfo;
  /** Each lab as the pages know it, and as the course offers it. */
  built: Manifest[];
  offered: Manifest[];
  questions: Question[];
}

function ownQuestions(course: CourseState | undefined): Question[] {
  const page = { title: 'The course’s polls', path: myCoursePath() };
  return (course?.questions ?? []).map(({ lab, ...rest }) => ({
    ...rest,
    page,
    ...(lab && { lab }),
  }));
}

function CourseNotices({ mistakes, warnings }: CourseState) {
  const list = (lines: string[]) => (
    <ul>
      {lines.map((line) => (
        <li>{line}</li>
      ))}
    </ul>
  );
  return (
    <>
      {mistakes.length > 0 && (
        <Notice
          tone="error"
          title="The course file has mistakes, so its last good version is in force"
        >
          {list(mistakes)}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning" title="About the course file">
          {list(warnings)}
        </Notice>
      )}
    </>
  );
}

function Heading({ connection, info: { title, mode, you } }: Props) {
  const role = you?.role ?? 'instructor';
  return (
    <p class="rs-member">
      {title && <strong>{title}</strong>}
      <span>{role === 'assistant' ? `You are marking as ${you?.name}.` : MODES[mode]}</span>
      <a href={printPath()}>Print a chapter</a>
      <button type="button" class="rs-text-button" onClick={() => connection.session.signOut(role)}>
        Sign out
      </button>
    </p>
  );
}

function Teaching(props: Props & { instructor: InstructorApi; projector: string | null }) {
  const { connection, instructor, info, offered, projector } = props;
  const { value: course, failure } = usePolled(instructor.course, PERIOD_MS);
  const [revision, setRevision] = useState(0);
  const onChange = () => setRevision((count) => count + 1);
  const questions = [...ownQuestions(course), ...props.questions];
  if (projector !== null) {
    return course || failure ? (
      <Projector {...props} questions={questions} first={projector} />
    ) : null;
  }
  return (
    <>
      <Heading {...props} />
      {course && <CourseNotices {...course} />}
      {info.mode === 'open' && (
        <Notice tone="info" title="Anyone who can reach this site can run labs">
          <p>
            Nobody joins, so there are no names or predictions. To teach a class, set{' '}
            <code>RINGSIDE_CLASS_CODE</code> or <code>RINGSIDE_ROSTER_ONLY</code>, and restart the
            backend.
          </p>
        </Notice>
      )}
      <QueueCard instructor={instructor} manifests={offered} />
      <DemoCard api={connection.api} manifests={offered} />
      <QuestionsCard instructor={instructor} questions={questions} />
      <GridCard instructor={instructor} canExport revision={revision} />
      <RosterCard {...{ instructor, onChange }} />
      <StudentsCard {...{ instructor, revision }} />
      <AssistantsCard instructor={instructor} />
    </>
  );
}

export function Console(props: Props) {
  const { connection, info, built } = props;
  const instructor = useMemo(() => instructorApi(connection), [connection]);
  const query = new URLSearchParams(location.search);
  if (query.has('task'))
    return <Marking api={connection.api} manifests={built} {...{ instructor, query }} />;
  if (info.you?.role === 'instructor') {
    return <Teaching {...props} instructor={instructor} projector={query.get('projector')} />;
  }
  return (
    <>
      <Heading {...props} />
      <GridCard instructor={instructor} canExport={false} />
    </>
  );
}
