import { useEffect, useRef, useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import { loadCredential } from '../client/credentials';
import type { Vote } from '../client/types';
import type { UnsentVote } from '../client/unsent-votes';
import { JoinForm } from '../widget/JoinForm';
import { useSessionState } from './use-session';

interface Props {
  connection: Connection;
  question: string;
  /** What the backend holds. Null until it has said. */
  stored: Vote | null;
  unsent: UnsentVote;
  failure: string | null;
  retry(): void;
}

const TOO_LATE = 'Not counted for the class: you have seen the answer.';

function wordsForStudent({ stored, unsent, failure }: Props): string {
  if (unsent.choice !== undefined) {
    if (!failure) return 'Sending your prediction…';
    return `Not counted yet. ${failure} Your prediction is kept, and will be sent again.`;
  }
  if (!stored) return '';
  const seen = stored.seen || unsent.seen;
  if (stored.choice === null) return seen ? TOO_LATE : '';
  if (seen) return 'The choice that you made before seeing the answer is the one counted.';
  return 'Counted for the class. You can change it until you look at the answer.';
}

/** Says what became of a reader's prediction, and lets a stranger join so that it counts. */
export function Ballot(props: Props) {
  const { connection, question, stored, unsent, failure, retry } = props;
  const { info } = useSessionState(connection.session);
  // While the backend is out of reach, the token is all there is to go by.
  const student = info ? info.you?.role === 'student' : loadCredential('student') !== null;
  const [joining, setJoining] = useState(false);
  const status = useRef<HTMLParagraphElement>(null);
  const hasChosen = unsent.choice !== undefined;

  function closeForm() {
    setJoining(false);
    status.current?.focus();
  }
  useEffect(() => void (student && joining && closeForm()), [student]);

  function words() {
    if (student) return wordsForStudent(props);
    if (!hasChosen && !unsent.seen) return '';
    if (info?.you) return `You are the ${info.you.role}, so this is not counted.`;
    if (!hasChosen) return TOO_LATE;
    if (info && info.mode !== 'code') return 'Not counted for the class: you are not signed in.';
    return 'Not counted for the class yet.';
  }

  if (info?.mode === 'open') return null;
  const counted = student && !hasChosen && typeof stored?.choice === 'number';
  const mayJoin = info?.mode === 'code' && !info.you && hasChosen;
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
        {student && hasChosen && failure && (
          <button
            type="button"
            class="rs-text-button"
            onClick={() => {
              retry();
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
