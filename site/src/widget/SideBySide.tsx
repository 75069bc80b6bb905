import type { Manifest, Run, Scalar } from '../client/types';
import { runPath } from '../client/urls';
import { NO_VALUE, STATUS_WORDS, formatFact, formatTime } from '../lab/format';
import { describeValue, effectiveParams } from '../lab/params';
import { findRow, rowName } from '../lab/rows';
import { Failure, Notice } from './Notice';
import { RowName, Section, Table, Verdict } from './parts';
import { Cells, ColumnHeads, Notes, notesOf, splitColumns } from './ResultTables';

type Pair = [Run, Run];
const LETTERS = ['A', 'B'] as const;

function unionBy<T>(items: T[], key: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

function PairHead({ first }: { first: string }) {
  return (
    <thead>
      <tr>
        {[first, 'Run A', 'Run B'].map((label) => (
          <th scope="col">{label}</th>
        ))}
      </tr>
    </thead>
  );
}

interface DifferencesProps {
  label: string;
  sides: Record<string, Scalar>[];
  title?: (name: string) => string;
  format?: (value: Scalar, name: string) => string;
}

function Differences({ label, sides, title = String, format = formatFact }: DifferencesProps) {
  const names = [...new Set(sides.flatMap((side) => Object.keys(side)))];
  const differs = (name: string) => sides[0]?.[name] !== sides[1]?.[name];
  const ordered = [...names.filter(differs), ...names.filter((name) => !differs(name))];
  return (
    <Section title={label} lead={`Different: ${names.filter(differs).length} of ${names.length}.`}>
      <Table label={label} class="rs-pair">
        <PairHead first="Name" />
        <tbody>
          {ordered.map((name) => (
            <tr data-name={name} data-differs={String(differs(name))}>
              <th scope="row">
                {title(name)} {differs(name) && <span class="rs-tag">differs</span>}
              </th>
              {sides.map(({ [name]: value }) => (
                <td>{value === undefined ? NO_VALUE : format(value, name)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </Section>
  );
}

function Results({ runs, names }: { runs: Pair; names: string[] }) {
  const rows = new Set(runs.flatMap((run) => run.rows.map((row) => rowName(row, run.columns))));
  // Each run's first column names its rows, whatever its key, so the two share one column.
  const columns = unionBy([...runs[0].columns, ...runs[1].columns.slice(1)], ({ key }) => key);
  const notes = [...new Set(runs.flatMap((run) => notesOf(run.rows, columns.slice(1))))];
  if (rows.size === 0) return null;
  return (
    <Section title="Results">
      {splitColumns(columns).map((table) => (
        <Table label={table.label} class="rs-results rs-paired-results">
          <thead>
            <tr>
              <ColumnHeads columns={columns.slice(0, 1)} />
              <th scope="col">Run</th>
              <ColumnHeads columns={table.columns} />
            </tr>
          </thead>
          {[...rows].map((name) => (
            <tbody>
              {runs.map((run, side) => {
                const row = findRow(run, name) ?? { unavailable: 'this run has no such row.' };
                return (
                  <tr data-row={name} data-side={LETTERS[side]}>
                    {side === 0 && (
                      <th scope="rowgroup" rowSpan={2}>
                        <RowName names={names} name={name} />
                      </th>
                    )}
                    <th scope="row">{LETTERS[side]}</th>
                    <Cells row={row} columns={table.columns} notes={notes} />
                  </tr>
                );
              })}
            </tbody>
          ))}
        </Table>
      ))}
      <Notes notes={notes} />
    </Section>
  );
}

function PairedClaims({ runs }: { runs: Pair }) {
  const claims = unionBy(
    runs.flatMap((run) => run.claims),
    ({ id }) => id,
  );
  if (claims.length === 0) return null;
  return (
    <Section title="Claims">
      <Table label="Claims" class="rs-pair">
        <PairHead first="Claim" />
        <tbody>
          {claims.map(({ id, text }) => (
            <tr>
              <th scope="row">{text}</th>
              {runs.map((run) => {
                const claim = run.claims.find((candidate) => candidate.id === id);
                return (
                  <td>
                    <Verdict verdict={claim?.verdict ?? 'not_tested'} />
                    {claim && <p class="rs-muted">{claim.evidence}</p>}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </Table>
    </Section>
  );
}

export function SideBySide(props: { runs: Pair; names: string[]; manifest: Manifest | undefined }) {
  const { runs, names, manifest } = props;
  const warnings = runs.flatMap((run, side) =>
    run.warnings.map(({ message }) => `Run ${LETTERS[side]}: ${message}`),
  );
  return (
    <div class="rs-run">
      <div class="rs-sides">
        {runs.map((run, side) => (
          <div>
            <div class="rs-status-line">
              <a href={runPath(run.id)}>Run {LETTERS[side]}</a>
              <span class="rs-status" data-status={run.status}>
                {STATUS_WORDS[run.status]}
              </span>
            </div>
            <p>{run.title}</p>
            <p class="rs-muted">{formatTime(run.ended_at ?? run.created_at)}</p>
            {run.status === 'failed' && run.error && <Failure error={run.error} />}
          </div>
        ))}
      </div>
      <Notice tone="info" title="Separate runs are not paired">
        <p>
          The machine may have changed between them, so no ratio or winner is given. Rely on the
          ratios inside each run.
          {runs[0].lab !== runs[1].lab && ' These two are also runs of different labs.'}
        </p>
      </Notice>
      <Differences
        label="Parameters"
        sides={runs.map(({ params }) => effectiveParams(manifest, params))}
        title={(name) => manifest?.params[name]?.label ?? name}
        format={(value, name) =>
          typeof value === 'boolean' ? String(value) : describeValue(manifest?.params[name], value)
        }
      />
      <Results runs={runs} names={names} />
      {warnings.length > 0 && (
        <Notice tone="warning" title="Read these numbers with care">
          <ul>
            {warnings.map((warning) => (
              <li>{warning}</li>
            ))}
          </ul>
        </Notice>
      )}
      <PairedClaims runs={runs} />
      <Differences label="Environment" sides={runs.map(({ environment }) => environment)} />
    </div>
  );
}
