// A lab's form as a query string: `?preset=ID`, and `?NAME=VALUE` for each parameter.
import type { Manifest } from '../client/types';
import { applies, draftOf, matchingPreset, type Draft } from './params';

/** What other sites add to a link that they pass on. */
const TRACKING = /^(utm_\w+|\w+clid)$/;

export function valuesIn(query: URLSearchParams, manifest: Manifest): Draft {
  return Object.fromEntries([...query].filter(([name]) => Object.hasOwn(manifest.params, name)));
}

/** A sentence on each part of the query that the form, which it has filled, makes no use of. */
export function unusedIn(query: URLSearchParams, manifest: Manifest, draft: Draft): string[] {
  const known = Object.keys(manifest.params);
  return [...new Set(query.keys())].flatMap((name) => {
    if (name === 'preset' || TRACKING.test(name)) return [];
    const param = known.includes(name) ? manifest.params[name] : undefined;
    if (!param) return `This lab has no “${name}”. It takes ${known.join(', ') || 'nothing'}.`;
    return applies(param, draft) ? [] : `${param.label} has no effect with these settings.`;
  });
}

/** The query with the form in place of what it held: a preset, or what differs from the defaults. */
export function withDraft(query: URLSearchParams, manifest: Manifest, draft: Draft) {
  const next = new URLSearchParams(query);
  for (const name of ['preset', ...Object.keys(manifest.params)]) next.delete(name);
  const defaults = draftOf(manifest);
  const changed = Object.entries(manifest.params)
    .filter(([name, param]) => applies(param, draft) && draft[name] !== defaults[name])
    .map(([name]) => name);
  const preset = changed.length > 0 && matchingPreset(manifest, draft);
  if (preset) next.set('preset', preset.id);
  else for (const name of changed) next.set(name, draft[name] ?? '');
  return next;
}
