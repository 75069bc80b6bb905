import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Student } from '../client/types';
import type { InstructorApi } from './instructor-api';
import { LinkBox } from './LinkBox';
import { ErrorMessage } from './parts';
import { useAction } from './use-action';

interface Props {
  instructor: InstructorApi;
  student: Student;
  everyone: Student[];
  onChange(): void;
}

const labelOf = ({ id, name, login }: Student) => `${name} (${login ?? `id ${id}`})`;

/** One student's link, and merging them with another entry. */
export function StudentPanel({ instructor, student, everyone, onChange }: Props) {
  const panel = useRef<HTMLDivElement>(null);
  const [link, setLink] = useState<string>();
  const [otherId, setOtherId] = useState('');
  const { act, failure } = useAction(onChange);
  const fetchLink = (replace: boolean) =>
    void act(async () => setLink(await instructor.link(student.id, replace)));
  useEffect(() => fetchLink(false), []);
  useLayoutEffect(() => panel.current?.focus(), []);

  const others = everyone
    .filter(({ id, on_roster }) => id !== student.id && !(on_roster && student.on_roster))
    .sort((a, b) => a.name.localeCompare(b.name));
  function merge(event: Event) {
    event.preventDefault();
    const other = others.find(({ id }) => String(id) === otherId);
    if (!other) return;
    const question = `Make “${labelOf(student)}” and “${labelOf(other)}” one student? This cannot be undone.`;
    if (!confirm(question)) return;
    const [keep, drop] = other.on_roster ? [other, student] : [student, other];
    void act(() => instructor.merge(keep.id, drop.id));
  }
  const replace = () =>
    confirm('The old link will stop working, and every device of theirs is signed out.') &&
    fetchLink(true);
  return (
    <div
      ref={panel}
      class="rs-notice rs-student-panel"
      role="group"
      aria-label={student.name}
      tabIndex={-1}
    >
      <p class="rs-notice-title">
        <bdi>{labelOf(student)}</bdi>
      </p>
      {link && <LinkBox key={link} label="Their personal link" link={link} />}
      <p>
        <button type="button" class="rs-text-button" onClick={replace}>
          Replace the link
        </button>
      </p>
      {others.length > 0 && (
        <form class="rs-demo" onSubmit={merge}>
          <div class="rs-field">
            <label for="merge-with">The same person as</label>
            <select
              id="merge-with"
              required
              value={otherId}
              onInput={(event) => setOtherId(event.currentTarget.value)}
            >
              <option value="">Choose an entry</option>
              {others.map((other) => (
                <option value={other.id}>{labelOf(other)}</option>
              ))}
            </select>
          </div>
          <button type="submit" class="rs-button">
            Merge
          </button>
        </form>
      )}
      <ErrorMessage>{failure}</ErrorMessage>
    </div>
  );
}
