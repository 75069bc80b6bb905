import { expect, test } from 'vitest';
import { formatReadingTime, readingMinutes } from '../../src/build/reading-time';

const words = (count: number) => 'word '.repeat(count).trim();
const lines = (count: number) => 'call();\n\n'.repeat(count);

test('prose counts wherever it stands, and imports, tags and addresses do not', () => {
  const page = [
    "import Exercise from './a b c.astro';",
    `## ${words(10)}`,
    `[${words(40)}](/a/b/ "c d") — \`${words(50)}\``,
    `<Exercise title="a b c">\n${words(100)}\n</Exercise>`,
  ].join('\n\n');
  expect(readingMinutes(page, () => '')).toBeCloseTo(1);
});

test('code counts by its lines, written in the page or included', () => {
  const page = `\`\`\`cpp\n${lines(20)}\`\`\`\n\n<Snippet file="a.cpp" region="loop" />`;
  const read = (file: string, region: string) =>
    lines(`${file} ${region}` === 'a.cpp loop' ? 40 : 0);
  expect(readingMinutes(page, read)).toBeCloseTo(3);
  expect(() => readingMinutes('<Snippet file={name} />', read)).toThrow('as plain text');
});

test.each([
  [0.2, '5 minutes'],
  [43, '45 minutes'],
  [58, '1 hour'],
  [131, '2 hours 10 minutes'],
])('%d minutes read as "%s"', (minutes, text) => {
  expect(formatReadingTime(minutes)).toBe(text);
});
