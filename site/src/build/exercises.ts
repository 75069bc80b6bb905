// The exercises in which a reader writes code: each is a folder in labs/exercises.
import { structuredPatch } from 'diff';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findByName } from './manifests';
import { readSource } from './sources';

const FOLDER = 'labs/exercises';
export const HEADER = 'exercise.hpp';

export interface CodeExercise {
  id: string;
  order: number;
  title: string;
  page: string;
  task: string;
  can_race?: boolean;
  hints: string[];
  explanation: string;
}

export const exerciseFile = (name: string) => readSource(REPOSITORY_ROOT, `${FOLDER}/${name}`);

export function loadExercises(): CodeExercise[] {
  return readdirSync(join(REPOSITORY_ROOT, FOLDER))
    .filter((id) => existsSync(join(REPOSITORY_ROOT, FOLDER, id, 'exercise.json')))
    .map((id) => JSON.parse(exerciseFile(`${id}/exercise.json`)) as CodeExercise)
    .toSorted((a, b) => a.order - b.order);
}

export function loadExercise(name: string): CodeExercise {
  return findByName(`exercise in ${FOLDER}`, name, loadExercises(), ({ id }) => id);
}

/** What turns the starter into the solution, with a line around each change. */
export function solutionDiff(id: string): string {
  const [starter = '', solution = ''] = ['starter', 'solution'].map((name) =>
    exerciseFile(`${id}/${name}.cpp`),
  );
  const { hunks } = structuredPatch('', '', starter, solution, '', '', { context: 1 });
  return hunks.map(({ lines }) => lines.join('\n')).join('\n // ...\n');
}
