import type { Locator, Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';

const PAGE = '08-io-latency/rings/';

const picture = (page: Page) => page.locator('[data-diagram=rings]').getByRole('img');
const button = (page: Page, name: string) =>
  page.locator('ring-stepper').getByRole('button', { name });
const slider = (page: Page) => page.getByRole('slider', { name: 'Step' });
const counts = (page: Page) => page.locator('ring-stepper .rs-lane-head b:visible');
const sentences = (page: Page) => page.locator('ring-stepper li:visible');
const height = async (of: Locator) => (await of.boundingBox())?.height;

test.describe('a diagram', () => {
  test('has its room before it arrives, and fits a phone', async ({ page }) => {
    const { promise: released, resolve: release } = Promise.withResolvers<undefined>();
    await page.route('**/diagrams/*.svg', (route) => released.then(() => route.continue()));
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(PAGE, { waitUntil: 'domcontentloaded' });
    await expect(picture(page)).toHaveCSS('width', '328px');
    const before = await height(picture(page));

    release(undefined);
    await picture(page).scrollIntoViewIfNeeded();
    await expect(picture(page)).not.toHaveJSProperty('naturalWidth', 0);
    expect(await height(picture(page))).toBeCloseTo(before ?? 0, 0);
    await expect(picture(page)).toHaveAccessibleName(/submission queue/);
  });

  test('follows the theme, and prints in ink', async ({ page }) => {
    await page.emulateMedia({ colorScheme: 'light' });
    await page.goto(PAGE);
    await expect(picture(page)).toHaveCSS('filter', 'none');
    await page.emulateMedia({ colorScheme: 'dark' });
    await expect(picture(page)).toHaveCSS('filter', /invert/);
    await page.emulateMedia({ media: 'print' });
    await expect(page.locator('[data-diagram=rings] a')).toBeHidden();
    await expect(picture(page)).toHaveCSS('filter', 'none');
  });

  test('downloads as its source', async ({ page }) => {
    await page.goto(PAGE);
    const started = page.waitForEvent('download');
    await page.getByRole('link', { name: 'Download rings.excalidraw' }).click();
    const download = await started;
    expect(download.suggestedFilename()).toBe('rings.excalidraw');
    expect(readFileSync(await download.path(), 'utf8')).toBe(
      readFileSync(new URL('../../../diagrams/rings.excalidraw', import.meta.url), 'utf8'),
    );
  });
});

test.describe('the ring stepper', () => {
  test('steps by keyboard, says each step, and keeps the focus at its ends', async ({ page }) => {
    await page.goto(PAGE);
    await expect(button(page, 'Back')).toBeDisabled();
    await expect(counts(page)).toHaveText(['0', '0']);

    for (let step = 1; step < 4; step++) await button(page, 'Next').press('Enter');
    await expect(counts(page)).toHaveText(['1', '0']);
    await expect(sentences(page)).toHaveText([/^uring-naive calls io_uring_enter/]);
    await expect(page.locator('ring-stepper').getByRole('status')).toContainText('1 against 0');
    await expect(page.locator('[data-server=uring-batched] [data-op=send]')).toHaveAttribute(
      'data-place',
      'sq',
    );
    await expectAccessible(page);

    await slider(page).press('End');
    await button(page, 'Next').press('Enter');
    await expect(button(page, 'Next')).toBeFocused();
    await expect(button(page, 'Next')).toBeDisabled();
    await expect(counts(page)).toHaveText(['7', '2']);
    await button(page, 'Back').press('Space');
    await expect(counts(page)).toHaveText(['6', '2']);
  });

  test('plays only when asked, pauses, and stops at the end', async ({ page }) => {
    await page.clock.install();
    await page.goto(PAGE);
    await page.clock.pauseAt(Date.now() + 3_600_000);
    await expect(slider(page)).toHaveValue('1');

    await button(page, 'Play').click();
    await button(page, 'Pause').click();
    await page.clock.runFor(60_000);
    await expect(slider(page)).toHaveValue('2');

    await button(page, 'Play').click();
    await page.clock.runFor(120_000);
    await expect(counts(page)).toHaveText(['7', '2']);
    await button(page, 'Play').click();
    await expect(slider(page)).toHaveValue('1');
  });

  test('keeps one height on a phone, and moves nothing under reduced motion', async ({ page }) => {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(PAGE, { waitUntil: 'networkidle' });
    const request = page.locator('.rs-request').first();
    await expect(request).not.toHaveCSS('transition-duration', '0s');

    await page.emulateMedia({ reducedMotion: 'reduce' });
    const stepper = page.locator('ring-stepper');
    const first = await height(stepper);
    while (await button(page, 'Next').isEnabled()) {
      await button(page, 'Next').click();
      expect(await height(stepper)).toBeCloseTo(first ?? 0, 1);
      await expect(request).toHaveCSS('transition-duration', '0s');
      await expect(request).toHaveCSS('animation-name', 'none');
    }
  });
});

test.describe('without JavaScript', () => {
  test.use({ javaScriptEnabled: false });

  test('the stepper is a list with totals, and a diagram follows the system', async ({ page }) => {
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.goto(PAGE);
    await expect(counts(page)).toHaveText(['7', '2']);
    await expect(sentences(page)).toHaveCount(15);
    await expect(button(page, 'Next')).toBeHidden();
    await expect(page.locator('.rs-stepper figcaption')).toContainText(/Recorded .* Linux \d/);

    await expect(picture(page)).toHaveCSS('filter', /invert/);
    await page.emulateMedia({ colorScheme: 'light' });
    await expect(picture(page)).toHaveCSS('filter', 'none');
  });
});
