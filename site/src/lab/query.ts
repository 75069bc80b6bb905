// A lab's form as a query string: `?preset=ID`, and `?NAME=VALUE` for each field.
import type { Manifest } from '../client/types';
import { applies, draftOf, matchingPreset, type Draft } from './params';
import { VARY_PARAM, VARY_VALUES, variedIn } from './vary';

/** What other sites add to a link that they pass on. */
const TRACKING = /^(utm_\w+|\w+clid)$/;

const VARY_FIELDS = [VARY_PARAM, VARY_VALUES];

export function valuesIn(query: URLSearchParams, manifest: Manifest): Draft {
  const fields = [...Object.keys(manifest.params), ...VARY_FIELDS];
  return Object.fromEntries([...query].filter(([name]) => fields.includes(name)));
}

/** A sentence on each part of the query that the form, which it has filled, makes no use of. */
export function unusedIn(query: URLSearchParams, manifest: Manifest, draft: Draft): string[] {
  const known = Object.keys(manifest.params);
  return [...new Set(query.keys())].flatMap((name) => {
    if (name === 'preset' || TRACKING.test(name)) return [];
    if (name === VARY_VALUES) return query.has(VARY_PARAM) ? [] : 'It names no number to vary.';
    if (name === VARY_PARAM) {
      const why = `“${query.get(name)}” cannot be varied with these settings.`;
      return variedIn(manifest, draft) ? [] : why;
    }
    const param = known.includes(name) ? manifest.params[name] : undefined;
    if (!param) return `This lab has no “${name}”. It takes ${known.join(', ') || 'nothing'}.`;
    return applies(param, draft) ? [] : `${param.label} has no effect with these settings.`;
  });
}

/** The query with the form in place of what it held: a preset, or what differs from the defaults. */
export function withDraft(query: URLSearchParams, manifest: Manifest, draft: Draft) {
  const next = new URLSearchParams(query);
  for (const name of ['preset', ...Object.keys(manifest.params), ...VARY_FIELDS]) next.delete(name);
  const defaults = draftOf(manifest);
  const changed = Object.entries(manifest.params)
    .filter(([name, param]) => applies(param, draft) && draft[name] !== defaults[name])
    .map(([name]) => name);
  const preset = changed.length > 0 && matchingPreset(manifest, draft);
  if (preset) next.set('preset', preset.id);
  else for (const name of changed) next.set(name, draft[name] ?? '');
  if (variedIn(manifest, draft)) for (const name of VARY_FIELDS) next.set(name, draft[name] ?? '');
  return next;
}
