import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { extractRegion } from '../../src/build/regions';

const extract = (source: string, name: string) => extractRegion(source, name, 'x.cpp');
const statement = fc.stringMatching(/^[a-z(){};][a-z (){};]{0,12};$/);
const line = fc.tuple(fc.nat(4), statement).map(([depth, text]) => ' '.repeat(depth) + text);
const lines = fc.array(line, { maxLength: 5 });

describe('a region', () => {
  test('comes back exact, whatever surrounds it, indents it or nests in it', async () => {
    const indent = fc.constantFrom('', '  ', '\t', '      ');
    const eol = fc.constantFrom('\n', '\r\n');
    await fc.assert(
      fc.property(statement, lines, lines, lines, indent, eol, (first, a, b, other, by, end) => {
        const inner = ['// region: loop-body', ...a, '', '// endregion: loop-body'];
        const region = ['// region: loop', first, ...inner, ...b, first, '// endregion: loop'];
        const source = [...other, ...region.map((text) => by + text), ...other].join(end);
        expect(extract(source, 'loop')).toBe([first, ...a, '', ...b, first].join('\n'));
      }),
    );
  });

  test('may lie inside another, or overlap it', () => {
    const source = '// region: a\n1\n// region: b\n  2\n// endregion: a\n  3\n// endregion: b';
    expect(extract(source, 'a')).toBe('1\n  2');
    expect(extract(source, 'b')).toBe('2\n3');
  });

  test.each([
    ['// region: a\nx\n// endregion: a', 'x.cpp has no region "b". Its regions are: a.'],
    ['x', 'Mark one with "// region: b"'],
    ['// region: b\nx', 'region "b" never ends'],
    ['x\n// endregion: b', 'x.cpp:2: region "b" ends here but is not open'],
    ['// region: b\n// region: b', 'x.cpp:2: region "b" is opened a second time'],
    ['// region: b\n\n// endregion: b', 'region "b" is empty'],
  ])('that is missing or malformed says what to mend: %j', (source, message) => {
    expect(() => extract(source, 'b')).toThrow(message);
  });
});
