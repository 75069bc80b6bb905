import { readSource } from './sources';

interface Description {
  title: string;
  caption: string;
  alt: string;
}

export interface Diagram extends Description {
  drawing: string;
  svg: string;
  width: number;
  height: number;
}

function descriptions(root: string): Map<string, Description> {
  const text = readSource(root, 'diagrams/descriptions.json');
  return new Map(Object.entries(JSON.parse(text) as Record<string, Description>));
}

export function diagramNames(root: string): string[] {
  return [...descriptions(root).keys()];
}

export function loadDiagram(root: string, name: string): Diagram {
  const description = descriptions(root).get(name);
  if (!description) {
    throw new Error(`There is no diagram "${name}". Choose from ${diagramNames(root).join(', ')}.`);
  }
  const svg = readSource(root, `diagrams/svg/${name}.svg`);
  const [, width, height] = /^<svg [^>]*viewBox="0 0 ([\d.]+) ([\d.]+)"/.exec(svg) ?? [];
  if (!width || !height) {
    throw new Error(`diagrams/svg/${name}.svg has no size. Export it with \`npm run diagrams\`.`);
  }
  return {
    ...description,
    drawing: readSource(root, `diagrams/${name}.excalidraw`),
    svg,
    width: Math.round(Number(width)),
    height: Math.round(Number(height)),
  };
}
