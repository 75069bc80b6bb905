import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** What scripts/record/recipes.py stores. */
export interface Recording {
  commands: string;
  date: string;
  kernel: string;
  cpus: number;
  as_root: boolean;
  output: string;
}

export interface Recipe {
  title: string;
  commands: string;
  tools: string[];
  needsRoot: boolean;
  note: string | undefined;
  result: Recording | { notRun: string };
}

const FOLDER = join(REPOSITORY_ROOT, 'site/src/recipes');
const KEYS = ['Title', 'Tools', 'Root', 'Note', 'Not run'] as const;
type Header = Partial<Record<(typeof KEYS)[number], string>>;

export function recipeNames(folder = FOLDER): string[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith('.sh'))
    .map((file) => file.slice(0, -'.sh'.length));
}

function parseHeader(name: string, lines: string[]): Header {
  const header: Header = {};
  for (const line of lines) {
    const key = KEYS.find((known) => line.startsWith(`# ${known}: `));
    if (!key || key in header || (key === 'Root' && line !== '# Root: yes')) {
      throw new Error(
        `${name}.sh has "${line}" in its header. Up to the first blank line, each line is ` +
          `"# KEY: text", with each of these keys at most once: ${KEYS.join(', ')} (Root is "yes").`,
      );
    }
    header[key] = line.slice(`# ${key}: `.length);
  }
  return header;
}

function readRecording(folder: string, name: string, commands: string): Recording {
  const path = join(folder, 'recorded', `${name}.json`);
  const fix = `Run \`npm run record -- recipes ${name}\` as root`;
  if (!existsSync(path)) {
    throw new Error(`${name}.sh was never run. ${fix}, or add "# Not run: REASON" to its header.`);
  }
  const recording = JSON.parse(readFileSync(path, 'utf8')) as Recording;
  if (recording.commands !== commands) {
    throw new Error(`${name}.sh has changed since its output was recorded. ${fix}.`);
  }
  return recording;
}

export function loadRecipe(name: string, folder = FOLDER): Recipe {
  const known = recipeNames(folder);
  if (!known.includes(name)) {
    throw new Error(`There is no recipe "${name}". The recipes are: ${known.join(', ')}.`);
  }
  const [top = '', ...rest] = readFileSync(join(folder, `${name}.sh`), 'utf8').split('\n\n');
  const header = parseHeader(
    name,
    top.split('\n').filter((line) => !line.startsWith('#!')),
  );
  const commands = rest.join('\n\n').trim();
  if (!header.Title || !commands) {
    throw new Error(`${name}.sh needs a "# Title: " line, a blank line and then its commands.`);
  }
  const notRun = header['Not run'];
  return {
    title: header.Title,
    commands,
    tools: header.Tools?.split(' ') ?? [],
    needsRoot: header.Root !== undefined,
    note: header.Note,
    result: notRun ? { notRun } : readRecording(folder, name, commands),
  };
}
