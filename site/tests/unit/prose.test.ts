import postcss from 'postcss';
import { markdownToHtml, mdxToJs } from 'satteri';
import { expect, test } from 'vitest';
import { baseLinks, narrowTables, wholeShortCode } from '../../src/build/prose';
import { systemTheme } from '../../src/build/system-theme';

const options = { hastPlugins: [baseLinks('/base'), narrowTables, wholeShortCode] };
const html = async (markdown: string) => (await markdownToHtml(markdown, options)).html;

test.each([
  ['/', '/base/'],
  ['/glossary/#sqe', '/base/glossary/#sqe'],
  ['/basement/', '/base/basement/'],
  ['#here', '#here'],
  ['../rings/', '../rings/'],
  ['//example.org/a', '//example.org/a'],
  ['https://example.org/a', 'https://example.org/a'],
])('a link to %s leads to %s, however it is written', async (link, expected) => {
  expect(await html(`[a](${link})`)).toContain(`href="${expected}"`);
  expect(await html(`[a][b]\n\n[b]: ${link}`)).toContain(`href="${expected}"`);
  expect(await html(`![a](${link})`)).toContain(`src="${expected}"`);
  for (const mdx of [`<LinkCard href="${link}" />`, `See <a href="${link}">a</a>.`]) {
    expect((await mdxToJs(mdx, options)).code).toContain(`href: "${expected}"`);
  }
});

test('a table of phrases stacks and names its cells, and a table of numbers does not', async () => {
  const table = (cell: string) => html(`| Row | A "price" | B |\n|-|-|-|\n| a | ${cell} | b |`);
  const phrases = await table('word '.repeat(10));
  expect(phrases).toContain('class="stacks"');
  expect(phrases).toContain('data-label="A &quot;price&quot;"');
  expect(await table('12')).toContain('<table tabindex="0">');
  expect(await html(`| Value | Means |\n|-|-|\n| 0 | ${'word '.repeat(10)} |`)).not.toContain(
    'stacks',
  );
});

test('short inline code is kept whole, and long code and blocks may wrap', async () => {
  expect(await html('`--privileged`')).toContain('<code class="whole">');
  expect(await html(`\`${'-x'.repeat(20)}\`\n\n\`\`\`sh\nls\n\`\`\``)).not.toContain('whole');
});

test('a rule for a theme also applies by the system’s theme, until one is chosen', () => {
  const convert = (css: string) => postcss([systemTheme]).process(css).css;
  expect(convert(`a, [data-theme='dark'] b{top:0}`)).toBe(
    `a, [data-theme='dark'] b{top:0}` +
      '@media (prefers-color-scheme: dark){:where(:root):not([data-theme]) b{top:0}}',
  );
  expect(() => convert(':root:not([data-theme=light]) {}')).toThrow('Name the theme');
});
