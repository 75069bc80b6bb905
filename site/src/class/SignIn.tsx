import { useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import { myCoursePath } from '../client/urls';
import { TextField } from '../widget/TextField';
import { secretFrom, signIn } from './instructor-api';
import { Card } from './parts';
import { useAction } from './use-action';

export const WRONG_SECRET = 'That is not this installation’s secret.';

/** The instructor's sign-in form. `reason` is why an earlier secret was rejected. */
export function SignIn({ connection, reason }: { connection: Connection; reason: string | null }) {
  const [wrong, setWrong] = useState(false);
  const { act, busy, failure } = useAction();

  function submit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const secret = secretFrom(String(new FormData(event.currentTarget).get('secret')));
    void act(async () => setWrong(!(await signIn(connection, secret))));
  }

  const lead = (
    <>
      This page is the instructor’s: the live queue, the students and their work. Students have{' '}
      <a href={myCoursePath()}>a page of their own</a>.
    </>
  );
  return (
    <Card title="Sign in" lead={lead}>
      <p>
        On the server, run <code>ringside instructor</code>. Open the link that it prints, or paste
        it here.
      </p>
      <form class="rs-join" noValidate onSubmit={submit}>
        <TextField
          id="instructor-secret"
          name="secret"
          label="Instructor’s secret"
          help="This browser keeps it until you sign out."
          error={failure ?? (wrong ? WRONG_SECRET : (reason ?? undefined))}
          masked
          input={{ autocomplete: 'current-password' }}
        />
        <div class="rs-actions">
          <button type="submit" class="rs-button rs-primary" aria-disabled={busy}>
            Sign in
          </button>
        </div>
      </form>
    </Card>
  );
}
