// The site around the prose: themes, navigation, copying, printing and wrong addresses.
import type { Page } from '@playwright/test';
import { readFile } from 'node:fs/promises';
import { builtPages } from './built-site';
import { expect, test } from './fixtures';

const WITH_CODE = 'labs/uring-ladder/';
const CHAPTER = '08-io-latency/';

/** The colours of the page, of a code block, of a word in that block and of a widget. */
const colours = (page: Page) =>
  page.evaluate(() =>
    ['body', '.expressive-code pre', '.ec-line span[style]', '.rs-panel'].map((selector) => {
      const { color, backgroundColor, colorScheme } = getComputedStyle(
        document.querySelector(selector) as Element,
      );
      return { selector, color, backgroundColor, colorScheme };
    }),
  );

test('the theme follows the system, with JavaScript or without', async ({ page, browser }) => {
  await using plain = await browser.newPage({ javaScriptEnabled: false });
  for (const colorScheme of ['light', 'dark'] as const) {
    for (const each of [page, plain]) {
      await each.emulateMedia({ colorScheme });
      await each.goto(WITH_CODE);
    }
    await expect(plain.locator('html')).toHaveCSS('color-scheme', colorScheme);
    expect(await colours(plain)).toEqual(await colours(page));
  }
});

test('a chosen theme outranks the system, lasts, and gives way on paper', async ({ page }) => {
  await page.goto(WITH_CODE);
  const light = await colours(page);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.reload();
  const dark = await colours(page);
  const choice = page.getByRole('banner').getByLabel('Select theme');
  await choice.selectOption('light');
  expect(await colours(page)).toEqual(light);

  await page.emulateMedia({ colorScheme: 'light' });
  await choice.selectOption('dark');
  await page.reload();
  expect(await colours(page)).toEqual(dark);

  await page.evaluate(() => {
    const { dataset } = document.documentElement;
    addEventListener('beforeprint', () => (dataset.printed = dataset.theme));
  });
  await page.pdf({ pageRanges: '1' });
  await expect(page.locator('html')).toHaveAttribute('data-printed', 'light');
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
});

test('a snippet names its file, and its button copies lines of that file', async ({ page }) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(WITH_CODE);
  const snippet = page.locator('.expressive-code .has-title').first();
  const file = await snippet.locator('.title').innerText();
  await snippet.getByRole('button', { name: 'Copy to clipboard' }).click();
  await expect(snippet).toContainText('Copied!');
  const unindented = (code: string) => code.replace(/^ +/gm, '');
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied.split('\n')).toHaveLength(await snippet.locator('.ec-line').count());
  const source = await readFile(new URL(`../../../${file}`, import.meta.url), 'utf8');
  expect(unindented(source)).toContain(unindented(copied));
});

test('an answer is folded on screen and open on paper, which has no navigation', async ({
  page,
}) => {
  await page.goto(`${CHAPTER}exercises/`);
  const answers = page.locator('.exercise details > div');
  await expect(answers.filter({ visible: true })).toHaveCount(0);
  await page.getByText('Answer', { exact: true }).first().press('Enter');
  await expect(answers.filter({ visible: true })).toHaveCount(1);

  await page.emulateMedia({ media: 'print' });
  const printed = await answers.evaluateAll((all) => all.map((each) => each.checkVisibility()));
  expect(new Set(printed)).toEqual(new Set([true]));
  const chrome = page.locator('.page > header, nav, button, [rel=next]');
  await expect(chrome.filter({ visible: true })).toHaveCount(0);
});

test('a wrong address gives status 404, and a page that leads back', async ({ page }) => {
  const response = await page.goto('labs/no/such/page/');
  expect(response?.status()).toBe(404);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Page not found');
  await page.getByRole('main').getByRole('link', { name: 'The io_uring ladder' }).click();
  await expect(page).toHaveURL(WITH_CODE);
});

test('with no public address, a page makes none up', async ({ page }) => {
  await page.goto(WITH_CODE);
  const addresses = '[rel=canonical], [rel=sitemap], [property="og:url"], [property="og:image"]';
  await expect(page.locator(addresses)).toHaveCount(0);
  await expect(page.locator('[property="og:title"]')).toHaveAttribute('content', /ladder/);
});

test.describe('on a phone without JavaScript', () => {
  test.use({ javaScriptEnabled: false, viewport: { width: 360, height: 800 } });

  test('the menu opens and leads to another page', async ({ page }) => {
    await page.goto('labs/three-servers/');
    const link = page
      .getByRole('navigation', { name: 'Main' })
      .getByRole('link', { name: /ladder/ });
    await expect(link).toBeHidden();
    await page.getByRole('button', { name: 'Menu' }).click();
    await link.click();
    await expect(page).toHaveURL(WITH_CODE);
  });

  test('the contents open and lead to a heading', async ({ page }) => {
    await page.goto(`${CHAPTER}rings/`);
    const contents = page.getByRole('navigation', { name: 'On this page' });
    await contents.locator('summary').click();
    await contents.getByRole('link').last().click();
    await expect(page.locator('main :target')).toBeInViewport();
  });

  test('“Next” leads from the front page’s first link through every chapter', async ({
    page,
    backend,
  }) => {
    await page.goto('./');
    const listed = await page
      .locator('ol.pages a')
      .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
    const pages = builtPages().filter((path) => /^\d\d-/.test(path));
    expect(listed.toSorted()).toEqual(pages.map((path) => backend.url + path));
    await page.getByRole('link', { name: 'Start reading' }).click();
    await expect(page.getByRole('region', { name: 'Objectives' })).toContainText(
      `${pages.filter((path) => path.startsWith(CHAPTER)).length} pages, about`,
    );
    for (const url of listed) {
      await expect(page).toHaveURL(url);
      await page.locator('a[rel=next]').click();
    }
    await page.locator('a[rel=prev]').click();
    await expect(page).toHaveURL(listed.at(-1) ?? '');
  });

  test('the form and the claims can still be read', async ({ page, lab }) => {
    await page.goto('labs/three-servers/');
    await expect(lab.field('Connections')).toHaveValue('64');
    await expect(lab.runButton).toBeDisabled();
    await page.getByText(/^Claims: /).click();
    await expect(page.getByRole('list', { name: 'Claims' })).toContainText('held');
    await page.getByText('Not tested by this run').click();
    await expect(page.getByRole('list', { name: 'Claims not tested' })).toContainText('It needs');
  });
});
