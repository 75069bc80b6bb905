import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Column, Manifest, Preset } from '../client/types';
import { claimApplies } from '../lab/params';
import { expandColumns, type ColumnEntry } from './columns';

const labsDir = join(REPOSITORY_ROOT, 'labs');
const manifestPath = (id: string) => join(labsDir, id, 'lab.json');
const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

export function labIds(): string[] {
  return readdirSync(labsDir).filter((id) => existsSync(manifestPath(id)));
}

/** A lab's manifest as the API gives it: with its defaults, and every column spelt out. */
export function loadManifest(id: string): Manifest {
  const known = labIds();
  if (!known.includes(id)) {
    throw new Error(`There is no labs/${id}/lab.json. The labs are: ${known.join(', ')}.`);
  }
  const file = readJson(manifestPath(id)) as { columns: ColumnEntry[]; compares?: unknown };
  delete file.compares;
  const columns = expandColumns(file.columns, readJson(join(labsDir, 'columns.json')) as Column[]);
  return {
    params: {},
    presets: [],
    claims: [],
    chart: null,
    ...file,
    columns,
  } as object as Manifest;
}

/** Every lab has the preset `default`, whether its manifest lists it or not. */
export function presetsOf({ presets, summary }: Manifest): Preset[] {
  if (presets.some(({ id }) => id === 'default')) return presets;
  return [{ id: 'default', title: 'Defaults', description: summary, params: {} }, ...presets];
}

/** Finds what a page names, or stops the build with the names that it could have used. */
export function findByName<T>(
  what: string,
  name: string,
  items: T[],
  nameOf: (item: T) => string,
): T {
  const found = items.find((item) => nameOf(item) === name);
  if (found !== undefined) return found;
  throw new Error(`"${name}" is no ${what}. There are: ${items.map(nameOf).join(', ') || 'none'}.`);
}

export function findPreset(manifest: Manifest, preset = 'default'): Preset {
  return findByName(`preset of ${manifest.id}`, preset, presetsOf(manifest), ({ id }) => id);
}

/** A claim, and a preset that tests it: the one named, or else the first that does. */
export function findClaim(manifest: Manifest, claimId: string, presetId?: string) {
  const claim = findByName(`claim of ${manifest.id}`, claimId, manifest.claims, ({ id }) => id);
  const testing = presetsOf(manifest).filter(({ params }) => claimApplies(manifest, claim, params));
  const what = `preset of ${manifest.id} that tests ${claim.id}`;
  return {
    claim,
    preset: findByName(what, presetId ?? testing[0]?.id ?? '', testing, ({ id }) => id),
  };
}
