import { useState } from 'preact/hooks';
import type { Connection } from '../client/connection';
import type { Reason } from '../client/types';
import { exerciseFilePath, exercisesPath } from '../client/urls';
import { JoinForm } from '../widget/JoinForm';
import { Notice } from '../widget/Notice';

interface Props {
  id: string;
  connection: Connection;
  refusal: Pick<Reason, 'code' | 'message'>;
}

/** Why this page cannot check the code, and what the reader can do instead. */
export function Gate({ id, connection, refusal: { code, message } }: Props) {
  const [joining, setJoining] = useState(false);
  const mode = connection.session.state.info?.mode;
  if (joining) {
    const onDismiss = () => setJoining(false);
    return <JoinForm id={`join-${id}`} action="Join" {...{ connection, onDismiss }} />;
  }
  return (
    <Notice tone="info" title="This page cannot check your code yet">
      <p>
        {message}{' '}
        {code === 'owner_only' && mode === 'open' && (
          <>
            If it is yours, open the second link that <code>npm start</code> printed, and come back.
          </>
        )}
        {code === 'students_only' && mode === 'code' && (
          <button type="button" class="rs-text-button" onClick={() => setJoining(true)}>
            Join the class
          </button>
        )}
      </p>
      <p>
        You can also save your file, and{' '}
        <a href={`${exercisesPath()}#in-your-own-editor`}>check it from a terminal</a>:{' '}
        <code>
          ringside check {id} {id}.cpp
        </code>
        . To build it by hand, you need{' '}
        <a href={exerciseFilePath('exercise.hpp')} download>
          exercise.hpp
        </a>{' '}
        too.
      </p>
    </Notice>
  );
}
