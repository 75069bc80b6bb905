import { render } from 'preact';
import { signIn } from '../class/instructor-api';
import { connect } from '../client/connection';
import { describeFailure } from '../lab/failure';
import { Notice } from '../widget/Notice';

const WRONG = 'It is not this installation’s. Use the link that npm start printed last.';

export async function showKey(root: HTMLElement, secret: string, backend?: string): Promise<void> {
  const problem = await signIn(connect(backend), secret).then(
    (isRight) => (isRight ? null : WRONG),
    describeFailure,
  );
  render(
    <div role="status">
      {problem ? (
        <Notice tone="error" title="The key was not accepted">
          <p>{problem}</p>
        </Notice>
      ) : (
        <Notice tone="info" title="This browser now has your key">
          <p>It keeps the key, so you need this link only once. Choose an exercise.</p>
        </Notice>
      )}
    </div>,
    root,
  );
}
