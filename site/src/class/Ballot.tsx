import { useEffect, useRef, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import { loadCredential } from '../client/credentials';
import { ApiError } from '../client/http';
import { describeFailure } from '../lab/failure';
import { JoinForm } from '../widget/JoinForm';
import { useSessionState } from './use-session';

export interface BallotProps {
  connection: Connection;
  question: string;
  /** The last choice made before the answer was seen, if there was one. */
  choice: number | null;
  /** The reader has chosen since seeing the answer. */
  late: boolean;
}

/** Sends a student's prediction to the class, and says what became of it. */
export function Ballot({ connection, question, choice, late }: BallotProps) {
  const { http, session } = connection;
  const { info } = useSessionState(session);
  const student = info?.you?.role === 'student';
  const [joining, setJoining] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const [sent, setSent] = useState<{ choice: number; failure?: string }>();
  const lastSend = useRef(Promise.resolve());
  const status = useRef<HTMLParagraphElement>(null);

  function closeForm() {
    setJoining(false);
    status.current?.focus();
  }

  async function send(choice: number) {
    try {
      const body = { question, choice };
      await http.call('/class/predictions', { body, bearer: loadCredential('student') });
      setSent({ choice });
    } catch (error) {
      setSent({ choice, failure: describeFailure(error) });
      // If this fails too, the failure above is what the reader sees.
      if (error instanceof ApiError) await session.refresh().catch(() => undefined);
    }
  }

  useEffect(() => {
    if (!student || choice === null) return;
    if (joining) closeForm();
    setSent(undefined);
    // One at a time, since the last to arrive is the one that stands.
    lastSend.current = lastSend.current.then(() => send(choice));
  }, [student, choice, attempt]);

  function words() {
    if (info?.you?.role === 'instructor') return 'You are the instructor, so this is not counted.';
    if (choice === null) return 'Not counted for the class: you have seen the answer.';
    if (!student) {
      if (info?.mode === 'proxy') return 'Not counted for the class: you are not signed in.';
      return 'Not counted for the class yet.';
    }
    if (sent?.choice !== choice) return 'Sending your prediction…';
    if (sent.failure) return `Your prediction was not counted. ${sent.failure}`;
    if (late) return 'The choice that you made before seeing the answer is the one counted.';
    return 'Counted for the class. You can change it until you look at the answer.';
  }

  if (!info || info.mode === 'open') return null;
  const counted = student && sent?.choice === choice && !sent.failure;
  const mayJoin = info.mode === 'code' && !info.you && choice !== null;
  return (
    <div class="rs-section">
      <div class="rs-muted rs-member">
        <p ref={status} role="status" tabIndex={-1} data-counted={counted || undefined}>
          {words()}
        </p>
        {mayJoin && !joining && (
          <button type="button" class="rs-text-button" onClick={() => setJoining(true)}>
            Join the class
          </button>
        )}
        {student && sent?.failure && (
          <button
            type="button"
            class="rs-text-button"
            onClick={() => {
              setAttempt(attempt + 1);
              status.current?.focus();
            }}
          >
            Send it again
          </button>
        )}
      </div>
      {mayJoin && joining && (
        <JoinForm
          id={`join-${question}`}
          connection={connection}
          action="Join"
          onDismiss={closeForm}
        />
      )}
    </div>
  );
}
