// What the build does to Markdown, so that pages can be written plainly.
import {
  defineHastPlugin,
  type HastNode,
  type HastPluginEntry,
  type HastVisitorContext,
  type MdxJsxFlowElementHast,
  type MdxJsxTextElementHast,
} from 'satteri';
import { withBase } from './address';

type Element = Extract<HastNode, { type: 'element' }>;

/** A longer cell is a phrase. A phone has room for one column of those, and one short column. */
const PHRASE_CHARACTERS = 24;
/** Code this short fits on a phone's line, even in a list within a box. */
const SHORT_CODE_CHARACTERS = 24;

/** Links such as `/glossary/#sqe` keep working under a base path. */
export function baseLinks(base: string): HastPluginEntry {
  const component = {
    filter: ['a', 'LinkCard', 'LinkButton'],
    visit(node: MdxJsxFlowElementHast | MdxJsxTextElementHast, context: HastVisitorContext) {
      const href = node.attributes.find((each) => 'name' in each && each.name === 'href')?.value;
      if (typeof href === 'string') context.setProperty(node, 'href', withBase(base, href));
    },
  };
  return defineHastPlugin({
    name: 'base-links',
    element: {
      filter: ['a', 'img'],
      visit(node, context) {
        const key = node.tagName === 'a' ? 'href' : 'src';
        const link = node.properties[key];
        if (typeof link === 'string') context.setProperty(node, key, withBase(base, link));
      },
    },
    mdxJsxFlowElement: component,
    mdxJsxTextElement: component,
  });
}

const elementsIn = (node: Element) => node.children.filter((child) => child.type === 'element');

/** On a phone, a table of phrases becomes a list of its rows, and any other table scrolls. */
export const narrowTables = defineHastPlugin({
  name: 'narrow-tables',
  element: {
    filter: ['table'],
    visit(table, context) {
      const [head = [], ...rows] = elementsIn(table).flatMap(elementsIn).map(elementsIn);
      // What scrolls must be in reach of the keyboard.
      context.setProperty(table, 'tabIndex', 0);
      const isPhrase = (cell?: Element) =>
        cell && context.textContent(cell).length > PHRASE_CHARACTERS;
      const longText = head.filter((_, column) => rows.some((row) => isPhrase(row[column]))).length;
      if (longText === 0 || (longText === 1 && head.length <= 2)) return;
      context.setProperty(table, 'className', ['stacks']);
      const labels = head.map((cell) => context.textContent(cell));
      for (const row of rows) {
        row.forEach((cell, column) => context.setProperty(cell, 'dataLabel', labels[column]));
      }
    },
  },
});

/** A line may not end in the middle of `--privileged` or `-EPIPE`. */
export const wholeShortCode = defineHastPlugin({
  name: 'whole-short-code',
  element: {
    filter: ['code'],
    visit(code, context) {
      const parent = context.parent(code);
      if (parent.type === 'element' && parent.tagName === 'pre') return;
      if (context.textContent(code).length > SHORT_CODE_CHARACTERS) return;
      context.setProperty(code, 'className', ['whole']);
    },
  },
});

/** An aside is a note in the text. As landmarks, a page's asides would crowd out the real ones. */
export const asidesAsNotes = defineHastPlugin({
  name: 'asides-as-notes',
  element: {
    filter: ['aside'],
    visit: (aside, context) => context.setProperty(aside, 'role', 'note'),
  },
});
