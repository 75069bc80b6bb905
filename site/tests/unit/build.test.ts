import { expect, test } from 'vitest';
import { labIds, loadManifest } from '../../src/build/manifests';
import { readSource } from '../../src/build/sources';
import { draftOf, estimateSeconds, matchingPreset, parseDraft } from '../../src/lab/params';

test('an unknown lab is an error that lists the known ones', () => {
  expect(() => loadManifest('nope')).toThrow(/no labs\/nope\/lab\.json.*three-servers/);
});

test('an unknown source is an error that lists its neighbours', () => {
  expect(readSource(REPOSITORY_ROOT, 'site/package.json')).toContain('ringside-site');
  expect(() => readSource(REPOSITORY_ROOT, 'site/nope.cpp')).toThrow(/site holds:.*package\.json/);
  expect(() => readSource(REPOSITORY_ROOT, '../nope.cpp')).toThrow('inside the repository');
});

test.each(labIds())('every preset of %s is valid, distinct and has an estimate', (id) => {
  const manifest = loadManifest(id);
  for (const preset of manifest.presets) {
    const draft = draftOf(manifest, preset.params);
    const { params, errors } = parseDraft(manifest, draft);
    expect(errors).toEqual({});
    expect(matchingPreset(manifest, draft)).toBe(preset);
    expect(estimateSeconds(manifest, params)).toBeGreaterThan(0);
  }
});
