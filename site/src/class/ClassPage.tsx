import { useMemo } from 'preact/hooks';
import type { Connection } from '../client/connection';
import type { SessionState } from '../client/session';
import type { Manifest } from '../client/types';
import { NoBackend, Notice } from '../widget/Notice';
import { DemoCard } from './DemoCard';
import { instructorApi } from './instructor-api';
import { Projector } from './Projector';
import type { Question } from './question';
import { QuestionsCard } from './QuestionsCard';
import { QueueCard } from './QueueCard';
import { SignIn, WRONG_SECRET } from './SignIn';
import { StudentsCard } from './StudentsCard';

/** How the page's first requests went. */
export type LoadState =
  | { kind: 'loading' }
  | { kind: 'no_backend'; advice: string | null }
  | { kind: 'refused'; message: string }
  | { kind: 'loaded'; offered: Manifest[]; wrongLink: boolean };

interface Props {
  connection: Connection;
  sessionState: SessionState;
  loadState: LoadState;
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

function Content({ connection, sessionState, loadState, built, questions, projector }: Props) {
  const instructor = useMemo(() => instructorApi(connection), [connection]);
  const { info, expired } = sessionState;
  if (loadState.kind === 'no_backend') {
    return (
      <NoBackend advice={loadState.advice}>
        This is the instructor’s page, and a class lives in the backend. The page keeps trying.
      </NoBackend>
    );
  }
  if (loadState.kind === 'refused') {
    return (
      <Notice tone="error" title="The backend refused this page">
        <p>{loadState.message}</p>
      </Notice>
    );
  }
  if (loadState.kind === 'loading' || !info) return <p class="rs-muted">Asking the backend…</p>;
  const { offered, wrongLink } = loadState;
  if (info.you?.role !== 'instructor') {
    const changed = expired === 'instructor' ? 'The secret has changed since you signed in.' : null;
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
          onClick={() => connection.session.signOut('instructor')}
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

/** The instructor's page: the sign-in form, then the console or the projector. */
export function ClassPage(props: Props) {
  return (
    <div class="rs-class" tabIndex={-1} data-focus-home>
      <Content {...props} />
    </div>
  );
}
