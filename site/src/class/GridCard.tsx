// Every student against every task of one assignment.
import { useState } from 'preact/hooks';
import type { Grid, GridResult, GridStudent, Standing } from '../client/types';
import { markingPath } from '../client/urls';
import { saveFile } from '../widget/dom';
import { Table } from '../widget/parts';
import { usePolled } from '../widget/use-polled';
import type { InstructorApi } from './instructor-api';
import { nameMatches } from './names';
import { Card, ErrorMessage, pluralize } from './parts';
import { formatDue } from './standing';
import { useAction } from './use-action';

const PERIOD_MS = 15_000;
const MAX_ROWS = 250;

type Row = GridStudent & GridResult;

const isWaiting = ({ state }: Standing) => state === 'to_mark';
const FILTERS: Record<string, (row: Row) => boolean> = {
  Everyone: () => true,
  'Never came': ({ came }) => !came,
  'Not finished': ({ tasks }) => tasks.some(({ state }) => state === 'none' || state === 'draft'),
  Late: ({ tasks }) => tasks.some(({ late }) => late),
  'To mark': ({ tasks }) => tasks.some(isWaiting),
};

const cellWords = ({ state, points }: Standing) =>
  ({ none: 'none', draft: 'draft', to_mark: 'to mark', marked: String(points) })[state];

function Select(props: {
  id: string;
  label: string;
  options: string[];
  value: number;
  set(at: number): void;
}) {
  return (
    <div class="rs-field">
      <label for={props.id}>{props.label}</label>
      <select
        id={props.id}
        value={props.value}
        onInput={({ currentTarget }) => props.set(currentTarget.selectedIndex)}
      >
        {props.options.map((text, at) => (
          <option value={at}>{text}</option>
        ))}
      </select>
    </div>
  );
}

function Sheet({ assignments, students }: Grid) {
  const [[at, filterAt], choose] = useState([0, 0] as [number, number]);
  const [query, setQuery] = useState('');
  const assignment = assignments[at] ?? assignments[0];
  if (!assignment) return <p class="rs-empty">The course file has no assignments.</p>;
  const rows = students
    .flatMap((each) => each.assignments.slice(at, at + 1).map((result) => ({ ...each, ...result })))
    .sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  const filters = Object.entries(FILTERS);
  const found = rows
    .filter(filters[filterAt]?.[1] ?? Boolean)
    .filter(({ name, login, receipts }) =>
      nameMatches([name, login, ...receipts].join(' '), query),
    );
  return (
    <>
      <div class="rs-demo">
        <Select
          id="grid-assignment"
          label="Assignment"
          options={assignments.map(({ title }) => title)}
          value={at}
          set={(next) => choose([next, filterAt])}
        />
        <Select
          id="grid-filter"
          label="Show"
          options={filters.map(([name, fits]) => `${name} (${rows.filter(fits).length})`)}
          value={filterAt}
          set={(next) => choose([at, next])}
        />
        <div class="rs-field">
          <label for="grid-search">Name, login or receipt</label>
          <div class="rs-input">
            <input
              id="grid-search"
              type="search"
              onInput={({ currentTarget }) => setQuery(currentTarget.value)}
            />
          </div>
        </div>
      </div>
      <p class="rs-muted">Due {formatDue(assignment.due)}. Follow a task, or a cell, to mark it.</p>
      <Table label="Grid" class="rs-students rs-grid">
        <thead>
          <tr>
            <th scope="col">Student</th>
            {assignment.tasks.map(({ id, title, points }) => (
              <th scope="col">
                <a href={markingPath(assignment.id, id)}>{title}</a> ({points})
              </th>
            ))}
            <th scope="col">Total ({assignment.points})</th>
          </tr>
        </thead>
        <tbody>
          {found.slice(0, MAX_ROWS).map(({ id, name, came, tasks, total }) => (
            <tr key={id}>
              <th scope="row">
                <bdi>{name}</bdi> {!came && <span class="rs-tag">never came</span>}
              </th>
              {tasks.map((standing, index) => (
                <td>
                  <a
                    class="rs-standing"
                    data-state={standing.state}
                    href={markingPath(assignment.id, assignment.tasks[index]?.id ?? '', id)}
                  >
                    {cellWords(standing)}
                  </a>{' '}
                  {standing.late && <span class="rs-tag">late</span>}
                </td>
              ))}
              <td>{total}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {found.length > MAX_ROWS && (
        <p class="rs-muted">These are the first {MAX_ROWS}. Type a name to find another.</p>
      )}
    </>
  );
}

/** `revision` changes when the roster has. */
export function GridCard(props: {
  instructor: InstructorApi;
  canExport: boolean;
  revision?: number;
}) {
  const { instructor, canExport, revision } = props;
  const { value: grid, failure: stale } = usePolled(instructor.grid, PERIOD_MS, String(revision));
  const { act, failure } = useAction();
  const [warnings, setWarnings] = useState<string[]>([]);
  async function exportGrades() {
    const { text, warnings } = await instructor.grades();
    saveFile('ringside-grades.csv', new Blob([text], { type: 'text/csv;charset=utf-8' }));
    setWarnings(warnings);
  }
  const exportAnswers = async () =>
    saveFile('ringside-answers.csv', await instructor.file('answers.csv'));
  const buttons = canExport && Boolean(grid?.assignments.length) && (
    <span class="rs-actions">
      <button type="button" class="rs-button" onClick={() => act(exportGrades)}>
        Export grades
      </button>
      <button type="button" class="rs-button" onClick={() => act(exportAnswers)}>
        Export answers
      </button>
    </span>
  );
  const all = grid?.students.flatMap(({ assignments }) =>
    assignments.flatMap(({ tasks }) => tasks),
  );
  const lead = all ? `${pluralize(all.filter(isWaiting).length, 'answer')} to mark.` : 'Loading…';
  return (
    <Card title="Assignments" lead={lead} action={buttons}>
      <ErrorMessage>{failure ?? stale}</ErrorMessage>
      {warnings.length > 0 && (
        <p class="rs-notice rs-warning" role="status">
          {warnings.join(' ')}
        </p>
      )}
      {grid && <Sheet {...grid} />}
    </Card>
  );
}
