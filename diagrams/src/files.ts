import { readFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';

export const FOLDER = join(import.meta.dirname, '..');
export const SVG_FOLDER = join(FOLDER, 'svg');

export function namesIn(folder: string, extension: string): string[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith(extension))
    .map((file) => basename(file, extension))
    .sort();
}

export const NAMES = namesIn(FOLDER, '.excalidraw');

export function readDrawing(name: string): string {
  return readFileSync(join(FOLDER, `${name}.excalidraw`), 'utf8');
}

export function svgPath(name: string): string {
  return join(SVG_FOLDER, `${name}.svg`);
}
