import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Column, DeclaredClaim, Manifest, Preset, Recording } from '../client/types';
import { claimApplies, columnsAt, effectiveParams, withDefaults } from '../lab/params';
import { findPreset, loadManifest } from './manifests';

const recordingsDir = join(REPOSITORY_ROOT, 'site/src/recordings');

/** A file as scripts/record/labs.py writes it. `declared` is the manifest as it then stood. */
export interface RecordingFile extends Omit<Recording, 'preset' | 'columns'> {
  declared: { columns: Pick<Column, 'key' | 'type' | 'unit'>[]; claims: DeclaredClaim[] };
}

/** The manifest's columns that a recording has. It lacks any that was added after it was made. */
function recordedColumns(file: RecordingFile, manifest: Manifest): Column[] {
  const recorded = new Set(file.declared.columns.map(({ key }) => key));
  return columnsAt(manifest, file.params).filter(({ key }) => recorded.has(key));
}

/** What no longer fits the manifest. Labels and help may change, since they come from there. */
export function misfits(file: RecordingFile, manifest: Manifest, preset: Preset): string[] {
  const essence = (params: Preset['params'], { columns, claims }: RecordingFile['declared']) => ({
    parameters: effectiveParams(manifest, params),
    columns: Object.fromEntries(columns.map(({ key, type, unit }) => [key, [type, unit ?? null]])),
    claims: Object.fromEntries(
      claims
        .filter((claim) => claimApplies(manifest, claim, params))
        .map(({ id, text, test }) => [id, [text, test ?? null]]),
    ),
  });
  const then = essence(file.params, file.declared);
  const columns = recordedColumns(file, manifest);
  const now = essence(withDefaults(manifest, preset.params), { ...manifest, columns });
  return (['parameters', 'columns', 'claims'] as const).flatMap((part) => {
    const differing = Object.keys({ ...then[part], ...now[part] }).filter(
      (name) => !isDeepStrictEqual(then[part][name], now[part][name]),
    );
    return differing.length > 0 ? `${part} (${differing.join(', ')})` : [];
  });
}

export function loadRecording(
  lab: string,
  presetId?: string,
  manifest = loadManifest(lab),
): Recording {
  const preset = findPreset(manifest, presetId);
  const name = `${lab}/${preset.id}`;
  const remedy = `Run \`npm run record -- labs ${name}\`.`;
  const path = join(recordingsDir, `${name}.json`);
  if (!existsSync(path)) throw new Error(`There is no recording of ${name}. ${remedy}`);
  const file = JSON.parse(readFileSync(path, 'utf8')) as RecordingFile;
  const changed = misfits(file, manifest, preset).join(' and ');
  if (changed) {
    throw new Error(`The recording of ${name} no longer fits its manifest's ${changed}. ${remedy}`);
  }
  const { params, ended_at, environment, warnings, rows, comparisons, claims, plots, traces } =
    file;
  const columns = recordedColumns(file, manifest);
  return {
    ...{ lab, preset: { id: preset.id, title: preset.title }, params, columns },
    headline: file.headline,
    ...{ ended_at, environment, warnings, rows, comparisons, claims, plots, traces },
  };
}

/** Every recording on disk, as the routes of its page and of its data. */
export function recordingRoutes() {
  return readdirSync(recordingsDir, { recursive: true, encoding: 'utf8' }).flatMap((path) => {
    const [, lab, preset] = /^(.+)[/\\](.+)\.json$/.exec(path) ?? [];
    if (!lab || !preset) return [];
    return { params: { lab, preset }, props: { recording: loadRecording(lab, preset) } };
  });
}
