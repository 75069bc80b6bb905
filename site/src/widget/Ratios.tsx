import type { Comparison, Result } from '../client/types';
import { NO_VALUE, columnFor, formatInterval, formatRatio } from '../lab/format';
import { forestPosition, forestSpan } from '../lab/plots';
import { RowName, Section, Table, Verdict } from './parts';

/** One line of a forest plot: the ratio as a dot on its interval, about a rule at 1. */
export function Forest({ comparison, span }: { comparison: Comparison; span: number }) {
  const at = (ratio: number) => forestPosition(ratio, span);
  const { ratio, low, high, verdict } = comparison;
  const beyond = ratio > span ? 'right' : ratio < 1 / span ? 'left' : undefined;
  return (
    <div class="rs-forest" data-verdict={verdict} aria-hidden="true">
      <span class="rs-interval" style={{ left: `${at(low)}%`, right: `${100 - at(high)}%` }} />
      <span class="rs-estimate" data-beyond={beyond} style={{ left: `${at(ratio)}%` }} />
    </div>
  );
}

export function RatioFigures({ comparison }: { comparison: Comparison }) {
  return (
    <span class="rs-ratio">
      <strong>{formatRatio(comparison.ratio)}×</strong>{' '}
      <span class="rs-muted">
        <span class="sr-only">95% interval </span>
        {formatInterval(comparison)}
      </span>
    </span>
  );
}

const distinct = <T,>(values: T[]) => [...new Set(values)];

function describePairs(comparisons: Comparison[]): string {
  const counts = comparisons.map(({ pairs }) => pairs);
  return distinct([Math.min(...counts), Math.max(...counts)]).join(' to ');
}

export function Ratios({ run, names }: { run: Result; names: string[] }) {
  const { comparisons } = run;
  if (comparisons.length === 0) return null;
  const metrics = distinct(comparisons.map(({ metric }) => metric)).map((key) => ({
    column: columnFor(run.columns, key),
    span: forestSpan(comparisons.filter(({ metric }) => metric === key)),
  }));
  const rowPairs = distinct(comparisons.map(({ baseline }) => baseline)).flatMap((baseline) => {
    const against = comparisons.filter((comparison) => comparison.baseline === baseline);
    return distinct(against.map(({ row }) => row)).map((row) => ({
      row,
      baseline,
      results: against.filter((comparison) => comparison.row === row),
    }));
  });
  return (
    <Section
      title="Ratios"
      lead={`Each row divided by its baseline, with a 95% interval from ${describePairs(comparisons)} paired slices. Unless the whole interval is more than 2% from 1, it is too close to call. An arrow marks a ratio beyond the scale.`}
    >
      <Table label="Ratios" class="rs-ratios">
        <thead>
          <tr>
            <th scope="col">Comparison</th>
            {metrics.map(({ column, span }) => (
              <th scope="col">
                {column.label}
                <div class="rs-forest-axis" aria-hidden="true">
                  <span>{formatRatio(1 / span)}×</span>
                  <span>1×</span>
                  <span>{formatRatio(span)}×</span>
                </div>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rowPairs.map(({ row, baseline, results }) => (
            <tr data-row={row} data-baseline={baseline}>
              <th scope="row">
                <RowName names={names} name={row} />{' '}
                <span class="rs-muted rs-against">
                  vs <span class="rs-word">{baseline}</span>
                </span>
              </th>
              {metrics.map(({ column, span }) => {
                const comparison = results.find(({ metric }) => metric === column.key);
                if (!comparison) return <td class="rs-muted">{NO_VALUE} not compared</td>;
                return (
                  <td data-metric={column.key}>
                    <Forest comparison={comparison} span={span} />
                    <div class="rs-ratio-line">
                      <RatioFigures comparison={comparison} />{' '}
                      <Verdict verdict={comparison.verdict} />
                    </div>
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
