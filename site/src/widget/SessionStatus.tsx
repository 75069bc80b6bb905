import type { Session, SessionState } from '../client/session';
import type { Role } from '../client/types';
import { classPath } from '../client/urls';

const INVITATIONS = {
  open: '',
  code: 'Runs here are for the class. Your first one asks for its code.',
  roster: 'Runs here are for the class. Open the personal link that your instructor sent you.',
  proxy: 'Runs here are for the class, and you are not signed in.',
};

const LEAVING =
  'Leave the class in this browser? Only your personal link brings you back to your runs and work. Joining again makes a new student.';

/** Who the reader is to the class, under a lab's button. */
export function SessionStatus(props: { sessionState: SessionState; session: Session }) {
  const { info, expired } = props.sessionState;
  if (!info) return null;
  const { mode, title, you } = info;
  const signOut = (role: Role, words: string) => (
    <button
      type="button"
      class="rs-text-button"
      onClick={({ currentTarget }) => {
        if (role === 'student' && !confirm(LEAVING)) return;
        currentTarget.form?.querySelector<HTMLElement>('[data-focus-home]')?.focus();
        props.session.signOut(role);
      }}
    >
      {words}
    </button>
  );
  return (
    <p class="rs-muted rs-member">
      {mode !== 'open' && <strong>{title ?? 'Class'}</strong>}
      {expired === 'instructor' && (
        <span>
          The instructor’s secret has changed. <a href={classPath()}>Sign in again</a>.
        </span>
      )}
      {you?.role === 'instructor' && (
        <>
          <span>
            You are the {mode === 'open' ? 'owner' : 'instructor'}, so your runs go first.
          </span>
          <a href={classPath()}>Class page</a>
          {signOut('instructor', 'Sign out')}
        </>
      )}
      {you?.role === 'assistant' && (
        <>
          <a href={classPath()}>Marking</a>
          {signOut('assistant', 'Sign out')}
        </>
      )}
      {you?.role === 'student' && (
        <>
          <span>
            {mode === 'proxy' ? 'Signed in' : 'Joined'} as <bdi>{you.name}</bdi>.
          </span>
          {mode !== 'proxy' && signOut('student', 'Leave the class')}
        </>
      )}
      {!you && <span>{INVITATIONS[mode]}</span>}
    </p>
  );
}
