// A lab as the course offers it. The pages are built from the whole manifest, and a course may
// narrow its bounds and replace its presets.
import type { OfferedLab } from '../client/api';
import type { Manifest, Params, Preset } from '../client/types';
import { draftOf, matchingPreset, type Draft } from './params';

export const NOT_OFFERED = 'The backend does not offer it. A course chooses which labs it runs.';

export function asOffered(built: Manifest, offered: OfferedLab | undefined): Manifest {
  const { params = built.params, presets = built.presets } = offered ?? {};
  return { ...built, params, presets };
}

/** The course's values for a preset, or else the page's, which its bounds may then refuse. */
export function presetParams(built: Manifest, offered: Manifest, preset: string): Params {
  return [...offered.presets, ...built.presets].find(({ id }) => id === preset)?.params ?? {};
}

/** The preset whose recording suits a form. Presets of a course's own have none. */
export function recordedPreset(built: Manifest, offered: Manifest, draft: Draft) {
  const chosen = matchingPreset(offered, draft);
  const sameId = ({ id }: Preset) => id === chosen?.id;
  return matchingPreset(built, draft) ?? built.presets.find(sameId);
}

/** Moves a form from the page's values for a preset to the course's, keeping what was typed. */
export function rebase(built: Manifest, offered: Manifest, preset: string, draft: Draft): Draft {
  const before = draftOf(built, presetParams(built, built, preset));
  const after = draftOf(offered, presetParams(built, offered, preset));
  const typed = Object.entries(draft).filter(([name, text]) => text !== before[name]);
  return { ...after, ...Object.fromEntries(typed) };
}
