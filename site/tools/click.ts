// `node click.ts SITE [SECONDS]` runs three-servers as a reader does, and prints what was seen.
import { chromium } from '@playwright/test';
import { launchOptions } from './chromium.ts';

const TIMEOUT_MS = 120_000;
const [site, secondsPerRow] = process.argv.slice(2);

await using browser = await chromium.launch(launchOptions);
const page = await browser.newPage();
page.setDefaultTimeout(TIMEOUT_MS);
await page.goto(`${site}labs/three-servers/`);
const button = page.getByRole('button', { name: 'Run lab', exact: true });
await button.click({ trial: true });
if (secondsPerRow) await page.getByLabel('Time per row', { exact: true }).fill(secondsPerRow);

// Timed in the page, so that Playwright's own delays are in neither end.
const timing = await page.evaluateHandle(() => {
  const seen = { clickMs: NaN, numberMs: NaN };
  addEventListener('click', () => (seen.clickMs = performance.now()), { capture: true });
  const observer = new MutationObserver(() => {
    if (!/\d/.test(document.querySelector('[aria-label="Live numbers"]')?.textContent ?? ''))
      return;
    seen.numberMs = performance.now();
    observer.disconnect();
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  return seen;
});
await button.click();

const run = page.locator('[data-run-id]:not([data-status=queued], [data-status=running])');
const id = await run.getAttribute('data-run-id');
const table = run.getByRole('table', { name: 'Results' });
const rows = await table.getByRole('rowheader').allInnerTexts();
const { clickMs, numberMs } = await timing.jsonValue();
console.log(JSON.stringify({ id, rows, first_number_s: (numberMs - clickMs) / 1000 }));
