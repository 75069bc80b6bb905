import type { Manifest, Run, Scalar } from '../client/types';
import { runPath } from '../client/urls';
import { distinct, pairings } from '../lab/comparisons';
import {
  NO_VALUE,
  STATUS_WORDS,
  columnFor,
  describeMachine,
  formatFact,
  formatTime,
  withScaledTimes,
} from '../lab/format';
import { forestSpan } from '../lab/plots';
import { findRow, rowName } from '../lab/rows';
import { describeEach } from '../lab/vary';
import { Evidence } from './Claims';
import { ComparisonLine } from './Forest';
import { Failure, Notice } from './Notice';
import { RowName, Section, Table, Verdict } from './parts';
import { Cells, ColumnHeads, Notes, notesOf } from './ResultTables';

type Pair = [Run, Run];
const LETTERS = ['A', 'B'] as const;
/** The facts that tell one host from another. */
const HOST_FACTS = ['cpu', 'kernel', 'hypervisor', 'mitigations'];
/** Measured facts, and the factor by which each may differ on one host. */
const HOST_TIMES = { syscall_ns: 1.3, core_round_trip_ns: 2 };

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
}

function Differences({ label, sides, title = String }: DifferencesProps) {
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
                <td>{value === undefined ? NO_VALUE : formatFact(value)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </Section>
  );
}

function differingFacts([{ environment: a }, { environment: b }]: Pair): string[] {
  const times = Object.entries(HOST_TIMES).filter(([fact, factor]) => {
    const ratio = Number(a[fact]) / Number(b[fact]);
    return Math.max(ratio, 1 / ratio) > factor;
  });
  return [...HOST_FACTS.filter((fact) => a[fact] !== b[fact]), ...times.map(([fact]) => fact)];
}

function Hosts({ runs }: { runs: Pair }) {
  const known = runs.every(({ environment }) => 'cpu' in environment);
  const differing = known ? differingFacts(runs) : [];
  let title = known ? 'The hosts are alike' : 'One run has no record of its host';
  if (differing.length > 0) title = `The hosts differ, in ${differing.join(', ')}`;
  return (
    <Notice tone={differing.length > 0 ? 'warning' : 'info'} title={title}>
      <p>
        Separate runs are not paired, and even one machine changes between them. So compare the
        ratios inside each run, and not one run’s figures with the other’s.
        {runs[0].lab !== runs[1].lab && ' These two are also runs of different labs.'}
      </p>
    </Notice>
  );
}

function PairedRatios({ runs, names }: { runs: Pair; names: string[] }) {
  const all = runs.flatMap(({ comparisons }) => comparisons);
  return (
    <>
      {distinct(all.map(({ metric }) => metric)).map((key) => {
        const compared = all.filter(({ metric }) => metric === key);
        const { label } = columnFor([...runs[0].columns, ...runs[1].columns], key);
        return (
          <Table label={`Ratios of ${label}`} class="rs-pair rs-paired-ratios">
            <PairHead first={`Ratio of ${label}`} />
            <tbody>
              {pairings(compared).map(({ row, baseline }) => (
                <tr>
                  <th scope="row">
                    <RowName names={names} name={row} />{' '}
                    <span class="rs-muted rs-against">vs {baseline}</span>
                  </th>
                  {runs.map(({ comparisons }) => {
                    const comparison = comparisons.find(
                      (each) =>
                        each.row === row && each.baseline === baseline && each.metric === key,
                    );
                    return (
                      <td>
                        {comparison ? (
                          <div class="rs-ratio-line">
                            <ComparisonLine comparison={comparison} span={forestSpan(compared)} />
                          </div>
                        ) : (
                          NO_VALUE
                        )}
                      </td>
                    );
                  })}
                </tr>
              ))}
            </tbody>
          </Table>
        );
      })}
    </>
  );
}

function Results({ runs, names }: { runs: Pair; names: string[] }) {
  const rows = new Set(runs.flatMap((run) => run.rows.map((row) => rowName(row, run.columns))));
  // Each run's first column names its rows, whatever its key, so the two share one column.
  const columns = unionBy([...runs[0].columns, ...runs[1].columns.slice(1)], ({ key }) => key).map(
    (column) => withScaledTimes(column, [...runs[0].rows, ...runs[1].rows]),
  );
  const tables = [
    { label: 'Results', columns: columns.slice(1).filter(({ detail }) => !detail) },
    { label: 'Details', columns: columns.slice(1).filter(({ detail }) => detail) },
  ].filter((table) => table.columns.length > 0);
  const notes = [...new Set(runs.flatMap((run) => notesOf(run.rows, columns.slice(1))))];
  if (rows.size === 0) return null;
  return (
    <Section title="Results">
      {tables.map((table) => (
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
                    {claim && <Evidence claim={claim} />}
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

export function SideBySide(props: { runs: Pair; names: string[]; manifests: Manifest[] }) {
  const { runs, names } = props;
  const labs = runs.map((run) => props.manifests.find(({ id }) => id === run.lab));
  const paramOf = (name: string) => labs[0]?.params[name] ?? labs[1]?.params[name];
  const isVaried = runs.some(({ vary }) => vary);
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
            {'cpu' in run.environment && <p class="rs-muted">{describeMachine(run.environment)}</p>}
            {run.headline && <p class="rs-headline">{run.headline}</p>}
            {run.status === 'failed' && run.error && <Failure error={run.error} />}
          </div>
        ))}
      </div>
      <Hosts runs={runs} />
      {isVaried ? (
        <Notice tone="info" title="A run over several values has no single table">
          <p>Open it to see its result at each value.</p>
        </Notice>
      ) : (
        <PairedRatios runs={runs} names={names} />
      )}
      <Differences
        label="Parameters"
        sides={runs.map((run, side) => describeEach(labs[side], run))}
        title={(name) => paramOf(name)?.label ?? name}
      />
      {!isVaried && <Results runs={runs} names={names} />}
      {warnings.length > 0 && (
        <Notice tone="warning" title="Read these numbers with care">
          <ul>
            {warnings.map((warning) => (
              <li>{warning}</li>
            ))}
          </ul>
        </Notice>
      )}
      {!isVaried && <PairedClaims runs={runs} />}
      <Differences label="Environment" sides={runs.map(({ environment }) => environment)} />
    </div>
  );
}
