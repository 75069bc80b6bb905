import type { APIRoute, GetStaticPaths } from 'astro';
import { diagramNames, loadDiagram } from '../../build/diagrams';

export const getStaticPaths = (() =>
  diagramNames(REPOSITORY_ROOT).flatMap((name) => {
    const { svg, drawing } = loadDiagram(REPOSITORY_ROOT, name);
    return [
      { params: { file: `${name}.svg` }, props: { body: svg, type: 'image/svg+xml' } },
      {
        params: { file: `${name}.excalidraw` },
        props: { body: drawing, type: 'application/json' },
      },
    ];
  })) satisfies GetStaticPaths;

export const GET: APIRoute<{ body: string; type: string }> = ({ props }) =>
  new Response(props.body, { headers: { 'Content-Type': props.type } });
