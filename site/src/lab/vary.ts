// The form's part in a run over several values of one number.
import type { IntParam, Manifest, Params, Variation } from '../client/types';
import { formatNumber } from './format';
import {
  applies,
  describeRange,
  describeValue,
  draftOf,
  effectiveParams,
  estimateSeconds,
  matchingPreset,
  parseDraft,
  type Draft,
} from './params';

/** The two fields, in a draft and in an address. No parameter's name has a dot. */
export const VARY_PARAM = 'vary.param';
export const VARY_VALUES = 'vary.values';
export const VALUE_COUNTS = { min: 2, max: 8 };
const SUGGESTED_VALUES = 5;

/** What a run was asked, or is about to be. */
export interface Asked {
  params: Params;
  vary?: Variation | null;
}

/** The headline's rules that compare rows, whether or not they apply. */
export function comparisonRules({ headline = [] }: Manifest) {
  return headline.flatMap((rule) => ('rows' in rule ? rule : []));
}

/** The numbers that can be varied with the form as it stands: none, if it compares no rows. */
export function variable(manifest: Manifest, draft: Draft): [string, IntParam][] {
  const rules = comparisonRules(manifest);
  const compares =
    rules.length > 0
      ? rules.some((rule) => applies(rule, draft))
      : manifest.claims.some(({ test }) => test);
  return Object.entries(manifest.params).flatMap(([name, param]) =>
    compares && param.type === 'int' && applies(param, draft) ? [[name, param]] : [],
  );
}

/** The number that the form varies. One that no longer applies is ignored, as its field is. */
export function variedIn(manifest: Manifest, draft: Draft): [string, IntParam] | undefined {
  return variable(manifest, draft).find(([name]) => name === draft[VARY_PARAM]);
}

/** Round values from one bound to the other, each about the same multiple of the last. */
export function suggestValues({ min, max }: IntParam): string {
  const from = Math.max(min, 1);
  const isBinary = Number.isInteger(Math.log2(max));
  const between = Array.from({ length: SUGGESTED_VALUES - 2 }, (_, index) => {
    const value = from * (max / from) ** ((index + 1) / (SUGGESTED_VALUES - 1));
    return isBinary ? 2 ** Math.round(Math.log2(value)) : Number(value.toPrecision(1));
  });
  const inside = between.filter((value) => value > min && value < max);
  return [...new Set([min, ...inside, max])].join(' ');
}

/** Where spaces separate the values, a comma before three digits is a thousands separator. */
function wordsIn(text: string): string[] {
  const spaced = text.split(/[,;]?\s+|;/).filter(Boolean);
  return spaced.flatMap((word) =>
    spaced.length > 1 && /^\d{1,3}(,\d{3})+$/.test(word)
      ? word.replaceAll(',', '')
      : word.split(',').filter(Boolean),
  );
}

/** The values from the lowest up, or what is wrong with them. */
function parseValues(param: IntParam, text: string): number[] | string {
  const words = wordsIn(text);
  if (words.some((word) => /^0\d\d$/.test(word))) return 'Put a space between the values.';
  const values = words.map((word) => (/^-?\d+$/.test(word) ? Number(word) : NaN));
  if (!values.every((value) => value >= param.min && value <= param.max)) {
    return `Enter whole numbers from ${describeRange(param)}.`;
  }
  if (new Set(values).size < values.length) return 'Enter each value once.';
  const fits = values.length >= VALUE_COUNTS.min && values.length <= VALUE_COUNTS.max;
  return fits ? values.sort((a, b) => a - b) : `Enter ${describeRange(VALUE_COUNTS)} values.`;
}

/** The whole form. The varied number's own field is left out, so it cannot block the run. */
export function parseForm(manifest: Manifest, draft: Draft) {
  const { params, errors } = parseDraft(manifest, draft);
  const varied = variedIn(manifest, draft);
  if (!varied) return { params, vary: null, errors };
  const [name, param] = varied;
  const values = parseValues(param, draft[VARY_VALUES] ?? '');
  const others = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([key]) => key !== name));
  return typeof values === 'string'
    ? { params: others(params), vary: null, errors: { ...others(errors), [VARY_VALUES]: values } }
    : { params: others(params), vary: { param: name, values }, errors: others(errors) };
}

/** The two fields as a run filled them, for a draft or an address. */
export function varyFields({ vary }: Pick<Asked, 'vary'>): Draft {
  return vary ? { [VARY_PARAM]: vary.param, [VARY_VALUES]: vary.values.join(' ') } : {};
}

export function formOf(manifest: Manifest, asked: Asked): Draft {
  return { ...draftOf(manifest, asked.params), ...varyFields(asked) };
}

export function wholeSeconds(manifest: Manifest, { params, vary }: Asked): number {
  const each = vary?.values.map((value) => ({ ...params, [vary.param]: value })) ?? [params];
  return each.reduce((sum, at) => sum + estimateSeconds(manifest, at), 0);
}

/** A run's parameters as they are shown, with all the values of the one that it varied. */
export function describeEach(manifest: Manifest | undefined, { params, vary }: Asked): Draft {
  const described = Object.entries(effectiveParams(manifest, params)).map(([name, value]) => {
    const param = manifest?.params[name];
    if (name !== vary?.param) return [name, describeValue(param, value)];
    const earlier = vary.values.slice(0, -1).map((each) => formatNumber(each));
    return [name, [...earlier, describeValue(param, vary.values.at(-1) ?? value)].join(' / ')];
  });
  return Object.fromEntries(described) as Draft;
}

/** The preset's title, or else what was varied and what differs from the defaults. */
export function describeAsked(manifest: Manifest | undefined, asked: Asked): string {
  const { params, vary } = asked;
  const preset = manifest && !vary && matchingPreset(manifest, draftOf(manifest, params));
  if (preset) return preset.title;
  const changed = Object.entries(describeEach(manifest, asked)).flatMap(([name, text]) => {
    const param = manifest?.params[name];
    const isDefault = name !== vary?.param && params[name] === param?.default;
    return isDefault ? [] : `${param?.label ?? name} ${text}`;
  });
  return changed.join(', ') || 'Defaults';
}
