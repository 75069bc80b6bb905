import type { Connection } from '../client/connection';
import type { SessionState } from '../client/session';
import type { Manifest } from '../client/types';
import { NoBackend, Notice } from '../widget/Notice';
import { onDemand } from '../widget/on-demand';
import type { Question } from './question';
import { SignIn, WRONG_SECRET } from './SignIn';

const Console = onDemand(async () => (await import('./Console')).Console);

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
}

const EXPIRED = {
  instructor: 'The secret has changed since you signed in.',
  assistant: 'Your link has been revoked.',
  student: null,
};

function Content({ connection, sessionState, loadState, built, questions }: Props) {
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
  if (!info.you || info.you.role === 'student') {
    const changed = expired && EXPIRED[expired];
    return <SignIn connection={connection} reason={wrongLink ? WRONG_SECRET : changed} />;
  }
  return <Console {...{ connection, info, built, offered, questions }} />;
}

/** The instructor's page: the sign-in form, then the console or the projector. */
export function ClassPage(props: Props) {
  return (
    <div class="rs-class" tabIndex={-1} data-focus-home>
      <Content {...props} />
    </div>
  );
}
