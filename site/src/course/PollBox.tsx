import { useId, useState } from 'preact/hooks';
import { ErrorMessage, InlineCode } from '../class/parts';
import { useAction } from '../class/use-action';
import type { Poll } from '../client/types';
import type { Shared } from './Course';

/** One question to vote on. The choice that is ticked at rest is the one that the backend holds. */
export function PollBox({ poll, student, votes, refresh }: Shared & { poll: Poll }) {
  const { choice = null, seen = false } = votes[poll.id] ?? {};
  const [sent, setSent] = useState<{ index: number; over: typeof votes }>();
  const name = useId();
  const { act, busy, failure } = useAction(refresh);
  const ticked = sent && !failure && (busy || sent.over === votes) ? sent.index : choice;
  const vote = (index: number) => {
    setSent({ index, over: votes });
    void act(() => student.vote(poll.id, index));
  };
  return (
    <div class="rs-poll rs-section">
      <fieldset disabled={seen}>
        <legend>
          <InlineCode text={poll.text} />
        </legend>
        {poll.options.map((option, index) => (
          <label>
            <input
              type="radio"
              name={name}
              checked={ticked === index}
              onChange={() => vote(index)}
            />
            <span>
              <InlineCode text={option} />{' '}
              {seen && poll.answer === index && (
                <span class="rs-verdict" data-verdict="held">
                  the answer
                </span>
              )}
            </span>
          </label>
        ))}
      </fieldset>
      <ErrorMessage>{failure}</ErrorMessage>
      <p class="rs-muted rs-member">
        <span role="status">
          {choice !== null && (seen ? 'Counted, and final.' : 'Counted.')}
          {choice === null &&
            seen &&
            'You saw the answer before choosing, so this cannot be counted.'}
        </span>
        {choice !== null && !seen && poll.has_answer && (
          <button
            type="button"
            class="rs-text-button"
            onClick={() => act(() => student.seeAnswer(poll.id))}
          >
            Make it final, and show the answer
          </button>
        )}
      </p>
    </div>
  );
}
