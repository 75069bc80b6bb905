// The recorded numbers that prose quotes. One that the recording does not hold stops the build.
import type { Recording } from '../client/types';
import { boundOf, boundSign } from '../lab/comparisons';
import {
  formatFact,
  formatInterval,
  formatQuantity,
  formatRatio,
  noteOn,
  withUnit,
} from '../lab/format';
import { rowName } from '../lab/rows';
import { findByName } from './manifests';

export interface FigureRequest {
  row?: string | undefined;
  metric?: string | undefined;
  /** Gives the ratio of the row to this one, with its interval. */
  baseline?: string | undefined;
  /** A name in the run's `environment`, in place of a row and a metric. */
  fact?: string | undefined;
  /** Replaces the column's unit, or the one that ends the fact's name. */
  unit?: string | undefined;
}

const FACT_UNITS: Record<string, string> = { ns: 'ns', us: 'µs', ms: 'ms', s: 's', percent: '%' };

export function factUnit(fact: string): string | undefined {
  return FACT_UNITS[fact.split('_').at(-1) ?? ''];
}

export function figureText(recording: Recording, request: FigureRequest): string {
  const { row: name, metric, baseline, fact, unit } = request;
  const source = `${recording.lab}/${recording.preset.id}`;
  if (fact && !name && !metric && !baseline) {
    const facts = Object.entries(recording.environment);
    const [, value] = findByName(`fact of ${source}`, fact, facts, ([key]) => key);
    return withUnit(formatFact(value), unit ?? factUnit(fact));
  }
  if (fact || !name || !metric) {
    throw new Error('<Figure> takes `row` and `metric`, maybe with `baseline`, or else `fact`.');
  }
  const row = findByName(`row of ${source}`, name, recording.rows, (each) =>
    rowName(each, recording.columns),
  );
  const column = findByName(`column of ${source}`, metric, recording.columns, ({ key }) => key);
  if (baseline) {
    const comparison = findByName(
      `ratio of ${name} in ${source}`,
      `${metric} against ${baseline}`,
      recording.comparisons.filter((each) => each.row === name),
      (each) => `${each.metric} against ${each.baseline}`,
    );
    const limit = boundOf(comparison) === 'both' ? ', at the generator’s limit' : '';
    const ratio = boundSign(comparison) + formatRatio(comparison.ratio);
    return `${ratio}× (${formatInterval(comparison)}${limit})`;
  }
  if (row[metric] == null) {
    const reason = row.unavailable ?? noteOn(row, metric);
    throw new Error(`${source} has no ${metric} for ${name}. ${reason}`);
  }
  return formatQuantity(row[metric], { ...column, unit: unit ?? column.unit ?? null });
}
