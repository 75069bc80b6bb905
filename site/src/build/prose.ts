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

/** A cell longer than this is a phrase, and a phone has no room for a column of phrases. */
const PHRASE_CHARACTERS = 40;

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
      if (!rows.flat().some((cell) => context.textContent(cell).length > PHRASE_CHARACTERS)) return;
      context.setProperty(table, 'className', ['stacks']);
      const labels = head.map((cell) => context.textContent(cell));
      for (const row of rows) {
        row.forEach((cell, column) => context.setProperty(cell, 'dataLabel', labels[column]));
      }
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
