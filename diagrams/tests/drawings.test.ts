import type {
  ExcalidrawElement,
  ExcalidrawTextElement,
} from '@excalidraw/excalidraw/element/types';
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import descriptions from '../descriptions.json' with { type: 'json' };
import { Excalidraw } from '../src/excalidraw.ts';
import { NAMES, SVG_FOLDER, namesIn, readDrawing, svgPath } from '../src/files.ts';

/** What is left for a figure on a screen 360 px wide. */
const PHONE_PX = 328;
const SMALLEST_TEXT_PX = 12;

const excalidraw = await Excalidraw.start();
after(() => excalidraw[Symbol.asyncDispose]());

function overlap(a: ExcalidrawTextElement, b: ExcalidrawTextElement): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** The elements that this one is attached to. */
function anchors(element: ExcalidrawElement): (string | undefined)[] {
  if (element.type === 'text') return element.containerId ? [element.containerId] : [];
  if (element.type !== 'arrow') return [];
  return [element.startBinding?.elementId, element.endBinding?.elementId];
}

test('every drawing has an SVG and a description, and nothing else has', () => {
  assert.notEqual(NAMES.length, 0);
  assert.deepEqual(namesIn(SVG_FOLDER, '.svg'), NAMES);
  assert.deepEqual(Object.keys(descriptions).sort(), NAMES);
  for (const { title, caption, alt } of Object.values(descriptions)) {
    assert.ok(title && caption && alt);
  }
});

test('a file that Excalidraw cannot open is an error', async () => {
  await assert.rejects(excalidraw.open('{"type": "other"}'), /invalid file/);
});

for (const name of NAMES) {
  test(name, async (t) => {
    const drawing = readDrawing(name);
    const { elements, svg } = await excalidraw.open(drawing);
    const texts = elements.filter((element) => element.type === 'text');

    await t.test('Excalidraw opens it and drops nothing', () => {
      const saved = (JSON.parse(drawing) as { elements: ExcalidrawElement[] }).elements;
      const outline = (all: readonly ExcalidrawElement[]) =>
        all.filter(({ isDeleted }) => !isDeleted).map((each) => [each.id, ...anchors(each)]);
      assert.deepEqual(outline(elements), outline(saved));
    });

    await t.test('arrows and labels follow a shape that is moved', () => {
      for (const element of elements) {
        for (const anchor of anchors(element)) {
          const bound = elements.find(({ id }) => id === anchor)?.boundElements;
          assert.ok(
            bound?.some(({ id }) => id === element.id),
            `The ${element.type} at ${element.x}, ${element.y} has a loose end.`,
          );
        }
      }
    });

    await t.test('the SVG is what Excalidraw exports', () => {
      assert.ok(
        readFileSync(svgPath(name), 'utf8') === svg,
        `svg/${name}.svg is stale or was edited. Run \`npm run diagrams\`.`,
      );
    });

    await t.test('the SVG holds its fonts, and refers to nothing outside', () => {
      const used = [...svg.matchAll(/font-family="([^,"]+)/g)].map((match) => match[1]);
      const held = [...svg.matchAll(/font-family: "?([^;"]+)"?; src: url\(data:/g)].map(
        (m) => m[1],
      );
      assert.deepEqual(new Set(used), new Set(held));
      assert.doesNotMatch(svg, /(url\(|href=")(?!data:|#)/);
    });

    await t.test('its text can be read on a phone', () => {
      const scale = Math.min(1, PHONE_PX / Number(/ width="([\d.]+)"/.exec(svg)?.[1]));
      for (const [index, text] of texts.entries()) {
        assert.ok(text.fontSize * scale >= SMALLEST_TEXT_PX, `"${text.text}" is too small.`);
        const under = texts.slice(0, index).find((other) => overlap(text, other));
        assert.ok(!under, `"${text.text}" overlaps "${under?.text}".`);
      }
    });
  });
}
