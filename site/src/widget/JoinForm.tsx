import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import { ApiError } from '../client/http';
import type { Joined } from '../client/types';
import { describeFailure } from '../lab/failure';
import { TextField } from './TextField';

const MAX_NAME_LENGTH = 80;

interface Props {
  /** Unique on the page. */
  id: string;
  connection: Connection;
  /** The words on the button. */
  action: string;
  /** Without it, the form has no button to put it away. */
  onDismiss?(): void;
}

/** The form for joining the class. A waiting run or vote learns of success from the session. */
export function JoinForm({ id, connection, action, onDismiss }: Props) {
  const { http, session } = connection;
  const { info, expired } = session.state;
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<{ field: string | null; message: string }>();
  const focus = (name: string) =>
    form.current?.querySelector<HTMLElement>(`[name=${name}]`)?.focus();
  useLayoutEffect(() => focus(failure?.field ?? 'code'), [failure]);

  async function submit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (busy) return;
    const typed = new FormData(event.currentTarget);
    const [code, name] = ['code', 'name'].map((field) => String(typed.get(field)).trim());
    if (!code) return setFailure({ field: 'code', message: 'Enter the class code.' });
    if (!name) return setFailure({ field: 'name', message: 'Enter your name.' });
    setBusy(true);
    try {
      const known = await session.load();
      const joined = await http.json<Joined>('/class/join', {
        body: { code, name },
      });
      const you = { role: 'student', name: joined.name } as const;
      session.signIn('student', joined.token, { ...known, you });
    } catch (error) {
      const field = error instanceof ApiError ? error.field : null;
      const shown = field === 'code' || field === 'name' ? field : null;
      setFailure({ field: shown, message: describeFailure(error) });
      setBusy(false);
    }
  }

  const errorOf = (field: string | null) =>
    failure?.field === field ? failure.message : undefined;
  return (
    <form ref={form} class="rs-join" aria-labelledby={`${id}-title`} noValidate onSubmit={submit}>
      <div>
        <h3 id={`${id}-title`}>Join {info?.title ?? 'the class'}</h3>
        <p class="rs-muted">
          {expired === 'student'
            ? 'The class no longer knows this browser. Please join again.'
            : 'Join only once. On a second device, open your personal link, which is under My course.'}
        </p>
      </div>
      <div class="rs-fields">
        <TextField
          id={`${id}-code`}
          name="code"
          label="Class code"
          help="Your instructor has it."
          error={errorOf('code')}
          input={{ autocomplete: 'off', autocapitalize: 'none', spellcheck: false }}
        />
        <TextField
          id={`${id}-name`}
          name="name"
          label="Your name"
          help="Only your instructor sees it, beside your runs."
          error={errorOf('name')}
          input={{ autocomplete: 'name', maxLength: MAX_NAME_LENGTH }}
        />
      </div>
      {errorOf(null) && (
        <p class="rs-field-error" role="alert">
          {errorOf(null)}
        </p>
      )}
      <div class="rs-actions">
        <button type="submit" class="rs-button rs-primary" aria-disabled={busy}>
          {action}
        </button>
        {onDismiss && (
          <button type="button" class="rs-button" onClick={onDismiss}>
            Not now
          </button>
        )}
      </div>
    </form>
  );
}
