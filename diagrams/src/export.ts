// `npm run export`: rewrites svg/ from the drawings.
import { rmSync, writeFileSync } from 'node:fs';
import { Excalidraw } from './excalidraw.ts';
import { NAMES, SVG_FOLDER, namesIn, readDrawing, svgPath } from './files.ts';

await using excalidraw = await Excalidraw.start();

for (const name of NAMES) {
  const { svg } = await excalidraw.open(readDrawing(name)).catch((cause: unknown) => {
    throw new Error(`Could not export ${name}.excalidraw.`, { cause });
  });
  writeFileSync(svgPath(name), svg);
  console.log(`svg/${name}.svg`);
}
for (const name of namesIn(SVG_FOLDER, '.svg')) {
  if (!NAMES.includes(name)) rmSync(svgPath(name));
}
