// A lab's parameters: parsing the form, and the presets, columns and claims that values select.
import type {
  Column,
  Condition,
  DeclaredClaim,
  Formula,
  Manifest,
  Param,
  Params,
  Preset,
  Result,
} from '../client/types';
import { formatNumber } from './format';

/** Of a throughput row: the usual latency, and whether the other numbers can be believed. */
const ALWAYS_SHOWN = ['p50_us', 'errors'];

/** The form's fields as typed, valid or not. */
export type Draft = Record<string, string>;
export type FieldErrors = Record<string, string>;

export function draftOf(manifest: Manifest, params: Params = {}): Draft {
  return Object.fromEntries(
    Object.entries(manifest.params).map(([name, param]) => [
      name,
      String(params[name] ?? param.default),
    ]),
  );
}

export function withDefaults(manifest: Manifest, params: Params): Params {
  const defaults = Object.entries(manifest.params).map(([name, param]) => [name, param.default]);
  return { ...(Object.fromEntries(defaults) as Params), ...params };
}

export function applies(part: Pick<Param, 'only_when'>, draft: Draft): boolean {
  return Object.entries(part.only_when ?? {}).every(
    ([other, value]) => draft[other]?.trim() === String(value),
  );
}

/** Fields that do not apply are left out: they can neither block a run nor tell two apart. */
export function parseDraft(manifest: Manifest, draft: Draft) {
  const params: Params = {};
  const errors: FieldErrors = {};
  for (const [name, param] of Object.entries(manifest.params)) {
    if (!applies(param, draft)) continue;
    const text = (draft[name] ?? '').trim();
    if (param.type === 'choice') {
      if (param.choices.some(({ value }) => value === text)) params[name] = text;
      else errors[name] = 'Pick one of the choices.';
      continue;
    }
    // The form shows bounds with thousands separators, so it accepts them too.
    const isWhole = /^-?(\d+|\d{1,3}(,\d{3})+)$/.test(text);
    const value = Number(text.replaceAll(',', ''));
    if (isWhole && value >= param.min && value <= param.max) params[name] = value;
    else errors[name] = `Enter a whole number from ${describeRange(param)}.`;
  }
  return { params, errors };
}

/** A run records every parameter. This leaves out those that had no effect on it. */
export function effectiveParams(manifest: Manifest | undefined, params: Params): Params {
  const effective = Object.entries(params).filter(([name]) => {
    const param = manifest?.params[name];
    return !manifest || !param || applies(param, draftOf(manifest, params));
  });
  return Object.fromEntries(effective);
}

export function columnsAt(manifest: Manifest, params: Params): Column[] {
  return manifest.columns.filter((column) => applies(column, draftOf(manifest, params)));
}

export function describeRange({ min, max }: { min: number; max: number }): string {
  return `${formatNumber(min)} to ${formatNumber(max)}`;
}

export function matchingPreset(manifest: Manifest, draft: Draft): Preset | undefined {
  const asked = JSON.stringify(parseDraft(manifest, draft));
  return manifest.presets.find(
    (preset) => JSON.stringify(parseDraft(manifest, draftOf(manifest, preset.params))) === asked,
  );
}

/** A parameter that is left out counts as 0, and so do the terms that have it. */
export function evaluate(formula: Formula, params: Params): number {
  const valueOf = (factor: string | number) =>
    typeof factor === 'number' ? factor : Number(params[factor] ?? 0);
  return formula
    .map((factors) => factors.reduce<number>((product, factor) => product * valueOf(factor), 1))
    .reduce((sum, term) => sum + term, 0);
}

function meets(value: string | number | undefined, condition: Condition): boolean {
  if (typeof condition !== 'object') return value === condition;
  const { min, max } = condition;
  return typeof value === 'number' && value >= (min ?? value) && value <= (max ?? value);
}

/** Whether a run at these parameters tests the claim. */
export function claimApplies(manifest: Manifest, claim: DeclaredClaim, params: Params): boolean {
  return unmetConditions(manifest, claim, withDefaults(manifest, params)).length === 0;
}

export function estimateSeconds(manifest: Manifest, params: Params): number {
  const effective = effectiveParams(manifest, withDefaults(manifest, params));
  return evaluate(manifest.estimates.seconds, effective);
}

/** The columns that a lab charts or makes claims about. */
export function keyColumns({ chart, claims }: Manifest): string[] {
  return [...new Set([chart?.key ?? [], ...claims.map(({ test }) => test?.metric ?? [])].flat())];
}

/** Of a lab that compares its rows, the columns that it charts, compares or makes claims about. */
export function briefColumns(manifest: Manifest, { columns, comparisons }: Result): Column[] {
  const compared = comparisons.map(({ metric }) => metric);
  if (compared.length === 0) return columns;
  const keys = new Set([...ALWAYS_SHOWN, ...keyColumns(manifest), ...compared]);
  return columns
    .filter(({ key }, index) => index === 0 || keys.has(key))
    .map((column) => ({ ...column, detail: false }));
}

export function describeValue(param: Param | undefined, value: string | number): string {
  if (typeof value === 'string') {
    const choices = param?.type === 'choice' ? param.choices : [];
    return choices.find((choice) => choice.value === value)?.label ?? value;
  }
  const unit = param?.type === 'int' && param.unit ? ` ${param.unit}` : '';
  return formatNumber(value) + unit;
}

/** What `params` would have to change for a run to test the claim, in the form's own words. */
export function unmetConditions(manifest: Manifest, claim: DeclaredClaim, params: Params) {
  return Object.entries(claim.when ?? {})
    .filter(([name, condition]) => !meets(params[name], condition))
    .map(([name, condition]) => {
      const param = manifest.params[name];
      const label = param?.label ?? name;
      if (typeof condition !== 'object') return `${label}: ${describeValue(param, condition)}`;
      const bounds = [
        condition.min != null && `at least ${describeValue(param, condition.min)}`,
        condition.max != null && `at most ${describeValue(param, condition.max)}`,
      ];
      return `${label}: ${bounds.filter(Boolean).join(' and ')}`;
    });
}

/** The backend names parameters as a program does: first in a message, and after "Lower". */
export function inFormWords(manifest: Manifest, message: string): string {
  const label = (name: string) =>
    Object.hasOwn(manifest.params, name) ? (manifest.params[name]?.label ?? name) : name;
  return message
    .replace(/^\w+(?= must be )/, label)
    .replace(/^At (\w+)=/, (_, name: string) => `At ${label(name)} `)
    .replace(/(?<= Lower ).+$/, (names) => names.replace(/\w+/g, label));
}
