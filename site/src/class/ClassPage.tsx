import { useMemo } from 'preact/hooks';
import type { Connection } from '../lab/connection';
import type { Manifest } from '../lab/types';
import { NoBackend, Notice } from '../widget/Notice';
import { DemoCard } from './DemoCard';
import { instructorApi } from './instructor-api';
import type { Standing } from './membership';
import { Projector } from './Projector';
import { QuestionsCard } from './QuestionsCard';
import { QueueCard } from './QueueCard';
import { SignIn, WRONG_SECRET } from './SignIn';
import { StudentsCard } from './StudentsCard';
import type { Question } from './types';

/** How the page's first requests went. */
export type Arrival =
  | { kind: 'asking' }
  | { kind: 'no_backend'; advice: string | null }
  | { kind: 'refused'; message: string }
  | { kind: 'answered'; offered: Manifest[]; wrongLink: boolean };

interface Props {
  connection: Connection;
  standing: Standing;
  arrival: Arrival;
  built: Manifest[];
  questions: Question[];
  /** The question to project, or null for the instructor's own view. */
  projector: string | null;
}

const MODES = {
  open: 'No class is set up.',
  code: 'Students join with the class code.',
  proxy: 'Students are signed in by your proxy.',
};

function Content({ connection, standing, arrival, built, questions, projector }: Props) {
  const instructor = useMemo(() => instructorApi(connection), [connection]);
  const { info, lapsed } = standing;
  if (arrival.kind === 'no_backend') {
    return (
      <NoBackend advice={arrival.advice}>
        This is the instructor’s page, and a class lives in the backend. The page keeps trying.
      </NoBackend>
    );
  }
  if (arrival.kind === 'refused') {
    return (
      <Notice tone="error" title="The backend refused this page">
        <p>{arrival.message}</p>
      </Notice>
    );
  }
  if (arrival.kind === 'asking' || !info) return <p class="rs-muted">Asking the backend…</p>;
  const { offered, wrongLink } = arrival;
  if (info.you?.role !== 'instructor') {
    const changed = lapsed === 'instructor' ? 'The secret has changed since you signed in.' : null;
    return <SignIn connection={connection} reason={wrongLink ? WRONG_SECRET : changed} />;
  }
  if (projector !== null) {
    return (
      <Projector {...{ connection, instructor, built, offered, questions }} first={projector} />
    );
  }
  const inClass = info.mode !== 'open';
  return (
    <>
      <p class="rs-member">
        {info.title && <strong>{info.title}</strong>}
        <span>{MODES[info.mode]}</span>
        <button
          type="button"
          class="rs-text-button"
          onClick={() => connection.membership.leave('instructor')}
        >
          Sign out
        </button>
      </p>
      {!inClass && (
        <Notice tone="info" title="Anyone who can reach this site can run labs">
          <p>
            Nobody joins, so there are no names or predictions. To teach a class, set{' '}
            <code>RINGSIDE_CLASS_CODE</code> and restart the backend.
          </p>
        </Notice>
      )}
      <QueueCard instructor={instructor} manifests={offered} />
      <DemoCard api={connection.api} manifests={offered} />
      <QuestionsCard instructor={instructor} questions={questions} />
      <StudentsCard instructor={instructor} />
    </>
  );
}

export function ClassPage(props: Props) {
  return (
    <div class="rs-class" tabIndex={-1} data-focus-home>
      <Content {...props} />
    </div>
  );
}
