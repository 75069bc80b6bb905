// The categories that do not depend on timing. `npm run lighthouse` adds performance.
import { expect, test } from './fixtures';
import { AUDITED, TARGET_SCORE, UNTIMED_CATEGORIES, audit, score, shortfalls } from './lighthouse';

for (const [name, find] of Object.entries(AUDITED)) {
  test(`Lighthouse passes ${name}`, async ({ browser, backend }) => {
    const url = backend.url + (await find(browser, backend.url));
    const result = await audit(url, UNTIMED_CATEGORIES);
    for (const category of UNTIMED_CATEGORIES) {
      const detail = `${category} of ${url}: ${shortfalls(result, category)}`;
      expect.soft(score(result, category), detail).toBeGreaterThanOrEqual(TARGET_SCORE);
    }
  });
}
