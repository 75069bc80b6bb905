import { useState } from 'preact/hooks';
import type { Assistant, NewAssistant } from '../client/types';
import { TextField } from '../widget/TextField';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { LinkBox } from './LinkBox';
import { Card, ErrorMessage, focusCard } from './parts';
import { useAction } from './use-action';

const PERIOD_MS = 60_000;
const LEAD =
  'An assistant’s link shows the grid, and can mark work. It can do nothing else of yours.';

export function AssistantsCard({ instructor }: { instructor: InstructorApi }) {
  const {
    value: assistants,
    failure: stale,
    refresh,
  } = usePolled(instructor.assistants, PERIOD_MS);
  const { act, busy, failure } = useAction(refresh);
  const [made, setMade] = useState<NewAssistant>();

  function add(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (busy) return;
    const name = String(new FormData(event.currentTarget).get('name'));
    event.currentTarget.reset();
    void act(async () => setMade(await instructor.addAssistant(name)));
  }
  function entry({ id, name }: Assistant) {
    const revoke = ({ currentTarget }: { currentTarget: Element }) => {
      if (!confirm(`End the link of “${name}”? Their marks stay.`)) return;
      focusCard(currentTarget);
      void act(() => instructor.revoke(id));
    };
    return (
      <li key={id}>
        <div>
          <bdi>{name}</bdi>
          {made?.id === id && (
            <LinkBox label="Their link, which is shown only now" link={made.link} />
          )}
        </div>
        <button type="button" class="rs-text-button" onClick={revoke}>
          Revoke<span class="sr-only"> {name}</span>
        </button>
      </li>
    );
  }
  return (
    <Card title="Assistants" lead={LEAD}>
      {assistants && assistants.length > 0 && <ul class="rs-questions">{assistants.map(entry)}</ul>}
      <form class="rs-join" onSubmit={add}>
        <TextField
          id="assistant-name"
          name="name"
          label="A new assistant’s name"
          help="Their link is shown once."
          error={undefined}
          input={{ autocomplete: 'off', maxLength: 80 }}
        />
        <div class="rs-actions">
          <button type="submit" class="rs-button">
            Make a link
          </button>
        </div>
      </form>
      <ErrorMessage>{failure ?? stale}</ErrorMessage>
    </Card>
  );
}
