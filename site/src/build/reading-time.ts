import { mdxToMdast, type MdastNode } from 'satteri';

const WORDS_PER_MINUTE = 200;
const CODE_LINES_PER_MINUTE = 20;

/** Gives the code that a `<Snippet>` shows. */
type SnippetReader = (file: string, region: string) => string;

const codeMinutes = (code: string) =>
  code.split('\n').filter((line) => line.trim()).length / CODE_LINES_PER_MINUTE;

const proseMinutes = (text: string) =>
  text.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word)).length / WORDS_PER_MINUTE;

function minutes(node: MdastNode, readSnippet: SnippetReader): number {
  if (node.type === 'text' || node.type === 'inlineCode') return proseMinutes(node.value);
  if (node.type === 'code') return codeMinutes(node.value);
  if (node.type === 'mdxJsxFlowElement' && node.name === 'Snippet') {
    const [file, region] = ['file', 'region'].map(
      (name) => node.attributes.find((each) => 'name' in each && each.name === name)?.value,
    );
    if (typeof file !== 'string' || typeof region !== 'string') {
      throw new Error('A <Snippet> needs file="…" and region="…", each as plain text.');
    }
    return codeMinutes(readSnippet(file, region));
  }
  const children: MdastNode[] = 'children' in node ? node.children : [];
  return children.reduce((sum, child) => sum + minutes(child, readSnippet), 0);
}

/** The time to read a page's prose and code. Imports, tags and addresses do not count. */
export function readingMinutes(mdx: string, readSnippet: SnippetReader): number {
  return minutes(mdxToMdast(mdx), readSnippet);
}

/** An estimate deserves no more precision than five minutes. */
export function formatReadingTime(total: number): string {
  const rounded = Math.max(5, Math.round(total / 5) * 5);
  const [hours, rest] = [Math.floor(rounded / 60), rounded % 60];
  return [hours && `${hours} ${hours === 1 ? 'hour' : 'hours'}`, rest && `${rest} minutes`]
    .filter(Boolean)
    .join(' ');
}
