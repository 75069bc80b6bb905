import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAddress } from '../../src/build/address';

const read = (base?: string, site?: string) =>
  readAddress({ RINGSIDE_BASE_PATH: base, RINGSIDE_SITE_URL: site });

test('unset or empty, the site is at the root of an unknown host', () => {
  expect(read()).toEqual({ base: '', origin: undefined });
  expect(read('', '')).toEqual({ base: '', origin: undefined });
});

test('slashes do not matter, and the address may repeat the base path', async () => {
  const segments = fc.array(fc.stringMatching(/^[\w~-][\w.~-]{0,5}$/), { maxLength: 3 });
  const slashes = fc.constantFrom('', '/', '//');
  await fc.assert(
    fc.property(segments, slashes, slashes, fc.boolean(), (parts, before, after, repeated) => {
      const base = parts.map((part) => `/${part}`).join('');
      const site = `https://Example.org:8443${repeated ? base : ''}${after}`;
      const origin = 'https://example.org:8443';
      expect(read(before + parts.join('/') + after, site)).toEqual({ base, origin });
    }),
  );
});

test.each(['/a/../b', '/a b', '/a?b', '/"a', 'https://example.org/a'])(
  'the base path %s is refused',
  (base) => expect(() => read(base)).toThrow(/RINGSIDE_BASE_PATH .* plain path/),
);

test.each([
  'example.org',
  'example.org:8080',
  'https:example.org',
  'ftp://example.org',
  'https://',
  'https://example.org/?a',
  'https://example.org/#a',
  'https://me:secret@example.org',
])('the address %s is refused', (site) => {
  expect(() => read('', site)).toThrow(/^RINGSIDE_SITE_URL should be(?!.*secret)/);
});

test('an address under another path names the setting that would match it', () => {
  expect(() => read('', 'https://example.org/a/')).toThrow('Set RINGSIDE_BASE_PATH=/a');
  expect(() => read('/b', 'https://example.org/a/')).toThrow('built for /b');
});
