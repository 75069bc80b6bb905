// What every page of the build must meet, so a new page is covered as soon as it exists.
import type { Page } from '@playwright/test';
import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { DIST, builtPages, serveStatic } from './built-site';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';
import { repeatedRecordings, repeatsAmong } from './markup';
import { visit } from './visit';

const SCRIPT_BUDGET_BYTES = 50_000;
const PHONE = { width: 360, height: 800 };

const unfold = (page: Page) =>
  page
    .locator('main details')
    .evaluateAll((all) => all.map((each) => each.toggleAttribute('open', true)));

/** The headings, prose and code in view, leaving out what a run fills in. */
const prose = (page: Page) =>
  page
    .locator('main :is(h1, h2, h3, p, td, pre):not(.rs *):visible', { hasText: /\S/ })
    .allTextContents();

/** Those that are too wide to be seen whole beside the sticky name, however the table is scrolled. */
const clippedValues = (page: Page) =>
  page.locator('.rs-scroll td.rs-number').evaluateAll((cells) =>
    cells.flatMap((cell) => {
      const text = document.createRange();
      text.selectNodeContents(cell);
      const name = cell.parentElement?.firstElementChild?.clientWidth ?? 0;
      const room = (cell.closest('.rs-scroll')?.clientWidth ?? 0) - name;
      return text.getBoundingClientRect().width > room && room !== 0 ? [cell.textContent] : [];
    }),
  );

const coveredCode = (page: Page) =>
  page.locator('.expressive-code .frame').evaluateAll((frames) =>
    frames.flatMap((frame) => {
      const button = frame.querySelector('.copy button')?.getBoundingClientRect();
      const code = frame.querySelector('.ec-line')?.getBoundingClientRect();
      return button && code && button.bottom > code.top ? [frame.textContent.slice(0, 60)] : [];
    }),
  );

async function expectFitsAPhone(page: Page): Promise<void> {
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  expect.soft(width, page.url()).toBe(PHONE.width);
  expect.soft(await clippedValues(page), `values that a name hides, at ${page.url()}`).toEqual([]);
}

const REPEATS = repeatedRecordings(DIST);

test('the recordings that add no kind of element fit a phone too', async ({ browser, backend }) => {
  await using plain = await browser.newPage({ javaScriptEnabled: false, viewport: PHONE });
  for (const path of REPEATS) {
    await plain.goto(backend.url + path);
    await unfold(plain);
    await expectFitsAPhone(plain);
  }
});

for (const path of builtPages().filter((each) => !REPEATS.has(each))) {
  test(`/${path} is light, accessible, and reads without JavaScript`, async ({
    page,
    browser,
    backend,
  }) => {
    const { faults, scriptBytes } = await visit(page, backend.url + path);
    expect.soft(faults).toEqual([]);
    expect.soft(scriptBytes, 'bytes of JavaScript').toBeLessThanOrEqual(SCRIPT_BUDGET_BYTES);
    await expect.soft(page.locator('meta[name=description]')).toHaveAttribute('content', /\w/);
    const ids = await page.locator('[id]').evaluateAll((all) => all.map(({ id }) => id));
    expect
      .soft(
        ids.filter((id, index) => ids.indexOf(id) < index),
        'ids used twice',
      )
      .toEqual([]);
    await unfold(page);
    const scripted = await prose(page);

    await using plain = await browser.newPage({ javaScriptEnabled: false, viewport: PHONE });
    await plain.goto(backend.url + path);
    await unfold(plain);
    const unscripted = new Set(await prose(plain));
    expect
      .soft(
        scripted.filter((text) => !unscripted.has(text)),
        'needs JavaScript',
      )
      .toEqual([]);
    const deadButtons = plain.locator('main button:enabled:visible:not([popovertarget])');
    expect.soft(await deadButtons.allTextContents(), 'buttons that do nothing').toEqual([]);
    await expectFitsAPhone(plain);
    const scrolling = await plain
      .locator('pre.wrap')
      .evaluateAll((all) => all.filter((pre) => pre.scrollWidth > pre.clientWidth).length);
    expect.soft(scrolling, 'blocks of code that wrap and scroll too').toBe(0);

    await expectAccessible(page);
    if ((await page.locator('.expressive-code').count()) === 0) return;
    await using touch = await browser.newPage({ viewport: PHONE, hasTouch: true, isMobile: true });
    await touch.goto(backend.url + path);
    await unfold(touch);
    expect(await coveredCode(touch), 'code under a copy button').toEqual([]);
  });
}

// eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
test('a page repeats others only if none of its elements is of a new kind', async ({}, info) => {
  const pages = {
    first: '<p class="a"><img src="1.png" alt="One"> 12',
    figures: '<p class="a"><img src="2.png" alt="a > b"> 34',
    class: '<p class="b">',
    attribute: '<img src="1.png">',
    tag: '<h4 class="a">',
  };
  for (const [name, html] of Object.entries(pages)) {
    await mkdir(info.outputPath(name));
    await writeFile(info.outputPath(name, 'index.html'), html);
  }
  expect(repeatsAmong(Object.keys(pages), info.outputPath())).toEqual(new Set(['figures']));
});

test('a visit notices each kind of fault, and script that loads late', async ({
  browser,
}, info) => {
  await using host = await serveStatic(info.outputPath());
  await using other = await serveStatic(info.outputPath());
  await writeFile(info.outputPath('late.js'), `// ${randomBytes(60_000).toString('base64')}`);
  await writeFile(
    info.outputPath('index.html'),
    `<img src="${other.url}far.png"><img src="missing.png"><p style="margin-top: 9000px">End</p>
    <script>
      new IntersectionObserver(([end]) => end.isIntersecting && import('./late.js'))
        .observe(document.querySelector('p'));
      fetch('runs', { method: 'POST' });
      console.error('Logged');
      throw new Error('Thrown');
    </script>`,
  );
  await using page = await browser.newPage();
  const { faults, scriptBytes } = await visit(page, host.url);
  for (const fault of [`Another host: ${other.url}`, 'missing.png', 'POST', 'Logged', 'Thrown']) {
    expect(faults.join('\n')).toContain(fault);
  }
  expect(scriptBytes).toBeGreaterThan(SCRIPT_BUDGET_BYTES);
});
