import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Manifest } from '../lab/types';

const labsDir = join(REPOSITORY_ROOT, 'labs');
const manifestPath = (id: string) => join(labsDir, id, 'lab.json');

export function labIds(): string[] {
  return readdirSync(labsDir).filter((id) => existsSync(manifestPath(id)));
}

export function loadManifest(id: string): Manifest {
  const known = labIds();
  if (!known.includes(id)) {
    throw new Error(`There is no labs/${id}/lab.json. The labs are: ${known.join(', ')}.`);
  }
  const manifest = JSON.parse(readFileSync(manifestPath(id), 'utf8')) as Partial<Manifest>;
  return { presets: [], claims: [], ...manifest } as Manifest;
}
