import type { ComponentChildren } from 'preact';
import type { Manifest, Run, Vary } from '../client/types';
import { boundSign, shownFinding } from '../lab/comparisons';
import { curvesOf, resultAt, type Curve } from '../lab/curves';
import { NO_VALUE, columnFor, formatFact } from '../lab/format';
import { describeValue } from '../lab/params';
import { rowNames } from '../lab/run-state';
import { Chart } from './Chart';
import { CurveChart } from './CurveChart';
import { RatioFigures } from './Forest';
import { Failure } from './Notice';
import { Facts, Fold, RowName, Table, Verdict } from './parts';
import { ResultView, WarningsFold } from './ResultView';

interface Props {
  run: Run;
  vary: Vary;
  manifest: Manifest | undefined;
  /** Those seen so far, which keep their colours. */
  names: string[];
  links: ComponentChildren;
  /** More folds, for the end. */
  children: ComponentChildren;
}

interface CurvesProps extends Pick<Props, 'run' | 'vary' | 'names'> {
  curves: Curve[];
  label: string;
}

function Charts({ run, vary, names, curves, label }: CurvesProps) {
  return (
    <div class="rs-curves">
      {curves.map((curve) => (
        <CurveChart
          column={columnFor(run.columns, curve.metric)}
          values={vary.values}
          {...{ curve, label, names }}
        />
      ))}
    </div>
  );
}

function CurveTable({ run, vary, names, curves, label }: CurvesProps) {
  return (
    <Table label={`Ratios by ${label}`} class="rs-by-value">
      <thead>
        <tr>
          <th scope="col">{label}</th>
          {vary.values.map((value) => (
            <th scope="col">{describeValue(undefined, value)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {curves.map(({ row, baseline, metric, at }) => (
          <tr data-row={row} data-baseline={baseline} data-metric={metric}>
            <th scope="row">
              <RowName names={names} name={row} /> <span class="rs-muted">vs {baseline}</span>
              <div>{columnFor(run.columns, metric).label}</div>
            </th>
            {vary.values.map((value) => {
              const comparison = at.find((each) => each.value === value)?.comparison;
              if (!comparison) return <td class="rs-muted">{NO_VALUE} not compared</td>;
              return (
                <td>
                  <RatioFigures interval={comparison} sign={boundSign(comparison)} />{' '}
                  <Verdict verdict={shownFinding(comparison)} />
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** A run over several values: where the winner changes, the curves, and each value's own result. */
export function VariedResult({ run, vary, manifest, links, children, ...props }: Props) {
  const param = manifest?.params[vary.param];
  const label = param?.label ?? vary.param;
  const results = vary.points.map((point) => ({ point, result: resultAt(run, vary, point) }));
  const names = [
    ...new Set([...props.names, ...results.flatMap(({ result }) => rowNames({ run: result }))]),
  ];
  const { leading, others } = curvesOf(run, vary, manifest);
  const shared = { run, vary, names, label };
  return (
    <div class="rs-section rs-result">
      <div class="rs-section rs-answer">
        <p class="rs-headline">{run.headline ?? 'No two rows were compared at these values.'}</p>
        {leading.length > 0 && (
          <>
            <Charts {...shared} curves={leading} />
            <p class="rs-muted">
              Each row divided by its baseline. The coloured band is the 95% interval, and the grey
              one is within 5% of 1. A dot is <Verdict verdict="better" />,{' '}
              <Verdict verdict="worse" />, <Verdict verdict="equivalent" />, or hollow where the run
              cannot say. Nothing was measured between the dots.
            </p>
          </>
        )}
        <div class="rs-next">{links}</div>
      </div>
      <div class="rs-folds">
        <WarningsFold run={run} />
        {leading.length > 0 && (
          <Fold title="All ratios">
            <CurveTable {...shared} curves={[...leading, ...others]} />
            <Charts {...shared} curves={others} />
          </Fold>
        )}
        {results.map(({ point, result }) => (
          <Fold
            title={`${label} ${describeValue(param, point.value)}`}
            {...(point.error && { detail: 'failed' })}
          >
            {point.error ? (
              <Failure error={point.error} />
            ) : (
              <ResultView run={result} manifest={undefined} {...{ names, Chart }}>
                <Facts
                  title="What differed in the environment"
                  facts={Object.entries(point.environment).map(([k, v]) => [k, formatFact(v)])}
                />
              </ResultView>
            )}
          </Fold>
        ))}
        {children}
      </div>
    </div>
  );
}
