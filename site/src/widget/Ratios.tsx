import type { Comparison, Result } from '../client/types';
import { distinct, pairings, pictured } from '../lab/comparisons';
import { NO_VALUE, columnFor, formatRatio } from '../lab/format';
import { forestSpan } from '../lab/plots';
import { ComparisonLine } from './Forest';
import { RowName, Table } from './parts';

interface Props {
  run: Result;
  names: string[];
}

function RatioTable(props: Props & { comparisons: Comparison[]; label: string; class: string }) {
  const { run, names, comparisons } = props;
  const metrics = distinct(comparisons.map(({ metric }) => metric)).map((key) => ({
    column: columnFor(run.columns, key),
    span: forestSpan(comparisons.filter(({ metric }) => metric === key)),
  }));
  const [only, ...others] = distinct(comparisons.map(({ baseline }) => baseline));
  return (
    <Table label={props.label} class={props.class}>
      <thead>
        <tr>
          <th scope="col">Against {others.length > 0 ? 'a baseline' : only}</th>
          {metrics.map(({ column, span }) => (
            <th scope="col">
              <div class="rs-ratio-line">
                <div class="rs-forest-axis" aria-hidden="true">
                  <span>{formatRatio(1 / span)}×</span>
                  <span>1×</span>
                  <span>{formatRatio(span)}×</span>
                </div>
                <span>{column.label}</span>
              </div>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {pairings(comparisons).map(({ row, baseline, results }) => (
          <tr data-row={row} data-baseline={baseline}>
            <th scope="row">
              <RowName names={names} name={row} />{' '}
              {others.length > 0 && (
                <span class="rs-muted rs-against">
                  vs <span class="rs-word">{baseline}</span>
                </span>
              )}
            </th>
            {metrics.map(({ column, span }) => {
              const comparison = results.find(({ metric }) => metric === column.key);
              if (!comparison) return <td class="rs-muted">{NO_VALUE} not compared</td>;
              return (
                <td data-metric={column.key}>
                  <div class="rs-ratio-line">
                    <ComparisonLine comparison={comparison} span={span} />
                  </div>
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** The one picture of a run: each row against its baseline. */
export function RatioPicture(props: Props) {
  const comparisons = pictured(props.run);
  return (
    <RatioTable {...props} {...{ comparisons }} label="Against the baseline" class="rs-picture" />
  );
}

export function Ratios(props: Props) {
  const { comparisons } = props.run;
  return (
    <div class="rs-section">
      <p class="rs-muted rs-lead">
        Each row divided by its baseline, with a 95% interval. It is <em>equivalent</em> if the
        whole interval lies in the shaded band, within 5% of 1. Otherwise it is <em>better</em> or{' '}
        <em>worse</em> if the whole interval is on one side of 1, and <em>unresolved</em> if not.
        That is no tie: the run cannot say. With ≥ or ≤, the load generator limited one of the two
        rates. An arrow marks a ratio beyond the scale.
      </p>
      <RatioTable {...props} {...{ comparisons }} label="Ratios" class="rs-ratios" />
    </div>
  );
}
