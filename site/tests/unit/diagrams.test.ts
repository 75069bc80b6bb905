import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { diagramNames, loadDiagram } from '../../src/build/diagrams';

const root = fileURLToPath(new URL('../../..', import.meta.url));

test.each(diagramNames(root))('%s has the size that its SVG states', (name) => {
  const { svg, width, height } = loadDiagram(root, name);
  const stated = / width="([\d.]+)" height="([\d.]+)"/.exec(svg)?.slice(1);
  expect([width, height]).toEqual(stated?.map((size) => Math.round(Number(size))));
});

test.each(['ring', 'constructor', '../package'])('"%s" is refused, with the choices', (name) => {
  expect(() => loadDiagram(root, name)).toThrow(/There is no diagram .* rings/);
});
