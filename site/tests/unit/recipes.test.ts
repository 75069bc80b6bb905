import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadRecipe, recipeNames } from '../../src/recipes/load';

/** Loads a recipe with this text, and with output recorded from these commands. */
function load(script: string, recordedCommands?: string) {
  const folder = mkdtempSync(join(tmpdir(), 'recipes-'));
  onTestFinished(() => {
    rmSync(folder, { recursive: true });
  });
  mkdirSync(join(folder, 'recorded'));
  writeFileSync(join(folder, 'trial.sh'), `#!/usr/bin/env bash\n${script}\n`);
  if (recordedCommands !== undefined) {
    const recording = { commands: recordedCommands, output: 'printed' };
    writeFileSync(join(folder, 'recorded/trial.json'), JSON.stringify(recording));
  }
  return loadRecipe('trial', folder);
}

test.each(recipeNames())('%s has current output, or says why it was not run', (name) => {
  const { result } = loadRecipe(name);
  expect('notRun' in result ? result.notRun : result.output).not.toBe('');
});

test('the header is not among the commands, and their own comments and gaps are', () => {
  const commands = 'one\n\n# Title: a comment\ntwo';
  expect(load(`# Title: A: b\n# Tools: ss ps\n# Root: yes\n\n${commands}`, commands)).toMatchObject(
    {
      title: 'A: b',
      commands,
      tools: ['ss', 'ps'],
      needsRoot: true,
      result: { output: 'printed' },
    },
  );
});

test('output that is stale or missing is an error that names the fix', () => {
  expect(() => load('# Title: T\n\nls -l', 'ls')).toThrow(/changed.*record -- recipes trial/);
  expect(() => load('# Title: T\n\nls')).toThrow(/never run.*record -- recipes trial/);
});

test('a recipe that is not run shows its reason, and never an old output', () => {
  expect(load('# Title: T\n# Not run: No host.\n\nls', 'ls').result).toEqual({
    notRun: 'No host.',
  });
});

test.each([
  ['# Title: T\n# Tool: ss\n\nls', '"# Tool: ss"'],
  ['# Title: T\n# Title: U\n\nls', '"# Title: U"'],
  ['# Title: T\n# Root: no\n\nls', '"# Root: no"'],
  ['# Title: T\nls\n\nls', '"ls" in its header'],
  ['# Root: yes\n\nls', 'needs a "# Title: "'],
  ['# Title: T\n', 'then its commands'],
])('the malformed recipe %j is refused', (script, complaint) => {
  expect(() => load(script, 'ls')).toThrow(complaint);
});

test('an unknown name is an error that lists the known ones', () => {
  expect(() => loadRecipe('../nope')).toThrow(/no recipe "\.\.\/nope".*fdinfo/);
});
