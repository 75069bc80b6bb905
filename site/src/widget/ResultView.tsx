import type { ComponentChildren, ComponentType } from 'preact';
import type { Manifest, Plot, Result } from '../client/types';
import { pictured, shownFinding } from '../lab/comparisons';
import { briefColumns } from '../lab/params';
import { Claims } from './Claims';
import { Warnings } from './Notice';
import { Fold } from './parts';
import { RatioPicture, Ratios } from './Ratios';
import { DetailTable, SummaryTable } from './ResultTables';
import { Traces } from './Traces';

/** With more rows than these, the lines are set closer, so that the answer fits one screen. */
const ROOMY_ROWS = 6;

interface Props {
  run: Result;
  names: string[];
  /** Draws a plot: with a script in a live run, and without one in a recording. */
  Chart: ComponentType<{ plot: Plot; names: string[] }>;
  /** More folds, or links, for the end. */
  children?: ComponentChildren;
}

/** Of the plots of a run with ratios, one that says what the ratios cannot, and so is not folded. */
const isSweep = ({ x }: Plot) => x.scale !== 'percentile';

function Headline({ run }: Pick<Props, 'run'>) {
  return run.headline ? <p class="rs-headline">{run.headline}</p> : null;
}

export function WarningsFold({ run: { warnings } }: Pick<Props, 'run'>) {
  if (warnings.length === 0) return null;
  return (
    <Fold title="Warnings" detail={String(warnings.length)} class="rs-warnings">
      <Warnings warnings={warnings} />
    </Fold>
  );
}

interface WholeProps extends Props {
  /** With it, the claims that the run did not test are listed too. */
  manifest: Manifest | undefined;
  /** These go under the table. */
  links?: ComponentChildren;
  /** An offer of a longer run, which goes beside what is unresolved. */
  longer?: ComponentChildren;
  moreCharts?: ComponentChildren;
}

/** A result, answer first: its headline, one picture and the summary table. The rest is folded. */
export function ResultView(props: WholeProps) {
  const { run, names, manifest, Chart, links, longer, moreCharts, children } = props;
  const compares = run.comparisons.length > 0;
  const inDoubt = pictured(run).some((each) => shownFinding(each) === 'unresolved');
  // Where no ratio sums a run up, its first plot is the picture.
  const [picture, ...plots] = compares ? [undefined, ...run.plots] : run.plots;
  return (
    <div class="rs-section rs-result" data-dense={run.rows.length > ROOMY_ROWS || undefined}>
      <div class="rs-section rs-answer">
        <Headline run={run} />
        {compares && <RatioPicture run={run} names={names} />}
        {picture && <Chart plot={picture} names={names} />}
        <SummaryTable run={run} names={names} />
        <div class="rs-next">
          {links}
          {inDoubt && longer}
        </div>
      </div>
      <div class="rs-folds">
        <WarningsFold run={run} />
        <Claims manifest={manifest} run={run} />
        {compares && (
          <Fold title="All ratios">
            <Ratios run={run} names={names} />
            {!inDoubt && longer}
          </Fold>
        )}
        <DetailTable run={run} names={names} />
        {(plots.length > 0 || moreCharts) && (
          <Fold title="Charts" open={compares && run.plots.some(isSweep)}>
            {plots.map((plot) => plot && <Chart key={plot.id} plot={plot} names={names} />)}
            {moreCharts}
          </Fold>
        )}
        {run.traces.length > 0 && (
          <Fold title="Traces">
            <Traces traces={run.traces} />
          </Fold>
        )}
        {children}
      </div>
    </div>
  );
}

/** The headline and the columns that matter most, for a result that is not the reader's own. */
export function BriefResult(props: Omit<Props, 'Chart'> & Partial<Props> & { manifest: Manifest }) {
  const { run, names, manifest, Chart, children } = props;
  const compares = run.comparisons.length > 0;
  const plot = compares ? run.plots.find(isSweep) : run.plots[0];
  const columns = briefColumns(manifest, run);
  return (
    <div class="rs-section">
      <Headline run={run} />
      <SummaryTable run={{ ...run, columns }} names={names} />
      {Chart && plot && <Chart plot={plot} names={names} />}
      <div class="rs-folds">
        <WarningsFold run={run} />
        {compares && (
          <Fold title="How the rows compare">
            <Ratios run={run} names={names} />
          </Fold>
        )}
        <DetailTable run={{ ...run, columns }} names={names} />
        {children}
      </div>
    </div>
  );
}
