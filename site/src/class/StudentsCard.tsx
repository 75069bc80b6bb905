import { useEffect, useState } from 'preact/hooks';
import type { Student } from '../client/types';
import { formatMoment, formatNumber } from '../lab/format';
import { saveFile } from '../widget/dom';
import { Table } from '../widget/parts';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { nameMatches } from './names';
import { Card, ErrorMessage, focusCard, pluralize } from './parts';
import { StudentPanel } from './StudentPanel';
import { useAction } from './use-action';

const PERIOD_MS = 5000;
const MAX_ROWS = 250;

const REMOVAL =
  'This withdraws them from live runs, and deletes their predictions, their coursework and marks, and the ended runs that nobody else asked for.';

/** `revision` changes when the roster has. */
export function StudentsCard({
  instructor,
  revision,
}: {
  instructor: InstructorApi;
  revision: number;
}) {
  const { value: students, failure: stale, refresh } = usePolled(instructor.students, PERIOD_MS);
  const { act, failure } = useAction(refresh);
  const [remains, setRemains] = useState<string | null>();
  const [openId, setOpenId] = useState<number>();
  const opened = students?.find(({ id }) => id === openId);
  useEffect(() => void (revision && refresh()), [revision]);
  const [query, setQuery] = useState('');
  const found = (students ?? [])
    .filter(({ name, login }) => nameMatches(`${name} ${login ?? ''}`, query))
    .sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));

  function row({ id, name, joined_at: joinedAt, runs, came }: Student) {
    const remove = ({ currentTarget }: { currentTarget: Element }) => {
      if (!confirm(`Remove “${name}”? ${REMOVAL}`)) return;
      focusCard(currentTarget);
      void act(async () => setRemains((await instructor.remove(id)).remains));
    };
    return (
      <tr key={id}>
        <th scope="row">
          <bdi>{name}</bdi>
        </th>
        <td class="rs-muted">{came ? formatMoment(joinedAt) : 'Never came'}</td>
        <td class="rs-number">{formatNumber(runs)}</td>
        <td class="rs-number">
          <button type="button" class="rs-text-button" onClick={() => setOpenId(id)}>
            Link or merge<span class="sr-only"> {name}</span>
          </button>{' '}
          <button type="button" class="rs-text-button" onClick={remove}>
            Remove<span class="sr-only"> {name}</span>
          </button>
        </td>
      </tr>
    );
  }

  const download = (
    <button
      type="button"
      class="rs-button"
      onClick={() =>
        act(async () => saveFile('ringside-class.csv', await instructor.file('export.csv')))
      }
    >
      Download CSV
    </button>
  );
  const lead = students
    ? `${pluralize(students.length, 'student')}. The CSV lists who ran what, with links.`
    : 'Loading…';
  return (
    <Card title="Students" lead={lead} action={download}>
      <ErrorMessage>{failure ?? stale}</ErrorMessage>
      {remains && (
        <p class="rs-notice rs-warning" role="status">
          The student was removed. {remains}
        </p>
      )}
      {students?.length === 0 && <p class="rs-empty">Nobody has joined yet.</p>}
      {students && students.length > 0 && (
        <div class="rs-input rs-search">
          <input
            type="search"
            aria-label="Find a student"
            placeholder="Find a student"
            onInput={({ currentTarget }) => setQuery(currentTarget.value)}
          />
          <span aria-live="polite">{query && `${formatNumber(found.length)} found`}</span>
        </div>
      )}
      {found.length > 0 && (
        <Table label="Names" class="rs-students">
          <thead>
            <tr>
              <th scope="col">Name</th>
              <th scope="col">Joined</th>
              <th scope="col" class="rs-number">
                Runs
              </th>
              <th scope="col">
                <span class="sr-only">Action</span>
              </th>
            </tr>
          </thead>
          <tbody>{found.slice(0, MAX_ROWS).map(row)}</tbody>
        </Table>
      )}
      {students && opened && (
        <StudentPanel
          key={opened.id}
          instructor={instructor}
          student={opened}
          everyone={students}
          onChange={refresh}
        />
      )}
      {found.length > MAX_ROWS && (
        <p class="rs-muted">These are the first {MAX_ROWS}. Type a name to find another.</p>
      )}
    </Card>
  );
}
