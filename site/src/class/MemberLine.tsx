import { classPath } from '../lab/urls';
import type { Membership, Standing } from './membership';
import type { Role } from './types';

const INVITATIONS = {
  open: '',
  code: 'Runs here are for the class. Your first one asks for its code.',
  proxy: 'Runs here are for the class, and you are not signed in.',
};

/** Who the reader is to the class, under a lab's button. */
export function MemberLine(props: { standing: Standing; membership: Membership }) {
  const { info, lapsed } = props.standing;
  if (!info) return null;
  const { mode, title, you } = info;
  const leave = (role: Role, words: string) => (
    <button
      type="button"
      class="rs-text-button"
      onClick={({ currentTarget }) => {
        currentTarget.form?.querySelector<HTMLElement>('[data-focus-home]')?.focus();
        props.membership.leave(role);
      }}
    >
      {words}
    </button>
  );
  return (
    <p class="rs-muted rs-member">
      {mode !== 'open' && <strong>{title ?? 'Class'}</strong>}
      {lapsed === 'instructor' && (
        <span>
          The instructor’s secret has changed. <a href={classPath()}>Sign in again</a>.
        </span>
      )}
      {you?.role === 'instructor' && (
        <>
          <span>You are the instructor, so your runs go first.</span>
          <a href={classPath()}>Class page</a>
          {leave('instructor', 'Sign out')}
        </>
      )}
      {you?.role === 'student' && (
        <>
          <span>
            {mode === 'proxy' ? 'Signed in' : 'Joined'} as <bdi>{you.name}</bdi>.
          </span>
          {mode !== 'proxy' && leave('student', 'Leave the class')}
        </>
      )}
      {!you && <span>{INVITATIONS[mode]}</span>}
    </p>
  );
}
