import type { APIRoute, GetStaticPaths } from 'astro';
import { HEADER, exerciseFile, loadExercises } from '../../build/exercises';

export const getStaticPaths = (() =>
  [[HEADER, HEADER], ...loadExercises().map(({ id }) => [`${id}.cpp`, `${id}/starter.cpp`])].map(
    ([file, source = '']) => ({ params: { file }, props: { body: exerciseFile(source) } }),
  )) satisfies GetStaticPaths;

export const GET: APIRoute<{ body: string }> = ({ props }) => new Response(props.body);
