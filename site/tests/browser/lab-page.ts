import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Locator, type Page } from '@playwright/test';
import { readFile } from 'node:fs/promises';
import type { Result, Run } from '../../src/client/types';
import { rowName } from '../../src/lab/rows';
import { RUN_TIMEOUT_MS } from './backend';

/** A lab's page, as a reader finds their way around it. */
export class LabPage {
  /** The page's first runner, or its run. */
  readonly panel: Locator;
  readonly runButton: Locator;
  readonly cancelButton: Locator;
  readonly announcement: Locator;
  readonly run: Locator;
  readonly results: Locator;
  readonly recording: Locator;

  constructor(readonly page: Page) {
    this.panel = page.locator('.rs-panel').first();
    this.runButton = this.panel.getByRole('button', { name: 'Run lab', exact: true });
    this.cancelButton = this.panel.getByRole('button', { name: 'Cancel run' });
    this.announcement = this.panel.getByRole('status');
    this.run = this.panel.locator('[data-run-id]');
    this.results = this.run.getByRole('table', { name: 'Results' });
    this.recording = this.panel.locator('[data-recording]');
  }

  async open(lab = 'three-servers', base = ''): Promise<void> {
    await this.page.goto(`${base}labs/${lab}/`);
    await expect(this.runButton).toBeEnabled();
  }

  field(label: string): Locator {
    return this.panel.getByLabel(label, { exact: true });
  }

  preset(title: string): Locator {
    return this.panel.getByRole('button', { name: title, exact: true });
  }

  notice(text: string | RegExp): Locator {
    return this.panel.locator('.rs-notice:visible', { hasText: text });
  }

  /** Clicks Run lab, and returns the run's id. */
  async start(durationS?: number): Promise<string> {
    if (durationS) await this.field('Time per row').fill(String(durationS));
    const answer = this.page.waitForResponse('**/api/v1/runs');
    await this.runButton.click();
    const { id } = (await (await answer).json()) as Run;
    await expect(this.run).toHaveAttribute('data-run-id', id);
    return id;
  }

  async exported(format: string): Promise<string> {
    await unfold(this.run);
    const download = this.page.waitForEvent('download');
    await this.run.getByRole('button', { name: `Export ${format}` }).click();
    return readFile(await (await download).path(), 'utf8');
  }

  async sampleCount(): Promise<number> {
    return Number(await this.run.getAttribute('data-samples'));
  }

  async moreSamples(): Promise<void> {
    const before = await this.sampleCount();
    await expect.poll(() => this.sampleCount()).toBeGreaterThan(before);
  }

  async finished(): Promise<void> {
    const ended = /succeeded|failed|cancelled/;
    await expect(this.run).toHaveAttribute('data-status', ended, { timeout: RUN_TIMEOUT_MS });
    await expect(this.announcement).toContainText('Run finished.');
  }
}

/** Shows a real run with some fields replaced, for outcomes that a healthy host never gives. */
export async function showAltered(page: Page, stored: Run, change: Partial<Run>): Promise<void> {
  const run = { ...stored, ...change };
  const end = JSON.stringify({ status: run.status, error: run.error });
  await page.route(`**/runs/${run.id}`, (route) => route.fulfill({ json: run }));
  await page.route('**/events', (route) =>
    route.fulfill({
      contentType: 'text/event-stream',
      body: `id: 1\nevent: end\ndata: ${end}\n\n`,
    }),
  );
  await page.goto(`run/?id=${run.id}`);
}

/** Opens every fold of the result under `scope`, but none inside them. */
export async function unfold(scope: Locator): Promise<void> {
  await expect(scope.locator('.rs-folds').first()).toBeAttached();
  await scope.locator('.rs-folds > details').evaluateAll((all) => {
    for (const each of all) each.toggleAttribute('open', true);
  });
}

const NANOSECONDS: Record<string, number> = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };

/** Checks that shown text is the API's number, to the last digit shown. */
export function expectShown(text: string, value: unknown, unit?: string | null): void {
  if (value === null) return expect(text).toBe('—');
  if (typeof value === 'string') return expect(text).toBe(value);
  const [, below, figure = '', ownUnit] = /^(<?)(?:[≥≤]\s)?(-?[\d,.]+)\s?(\S*)/.exec(text) ?? [];
  const scale = Number(NANOSECONDS[`${ownUnit}`]) / Number(NANOSECONDS[`${unit}`]) || 1;
  const shown = parseFloat(figure.replaceAll(',', '')) * scale;
  const lastDigit = 10 ** -(figure.split('.')[1]?.length ?? 0) * scale;
  if (below) expect(value).toBeLessThan(shown);
  else expect(Math.abs(shown - Number(value)), text).toBeLessThanOrEqual(lastDigit * 0.500001);
}

/** Checks every cell under `scope` against the run. `rowFilter` picks one side of a comparison. */
export async function expectTables(scope: Locator, run: Result, rowFilter = ''): Promise<void> {
  const onWideScreens = '[data-column]:not([data-screens=narrow])';
  const cells = await scope
    .locator(`[data-row]${rowFilter} > ${onWideScreens}`)
    .evaluateAll((all) =>
      all.map((cell) => ({
        key: `${cell.parentElement?.dataset.row}.${cell.dataset.column}`,
        text: cell.firstElementChild?.textContent ?? '',
      })),
    );
  const shown = new Map(cells.map(({ key, text }) => [key, text]));
  const rows = run.rows.filter(({ unavailable }) => !unavailable);
  expect(rows.length).toBeGreaterThan(0);
  expect(cells).toHaveLength(rows.length * (run.columns.length - 1));
  for (const row of rows) {
    for (const { key, unit } of run.columns.slice(1)) {
      expectShown(
        shown.get(`${rowName(row, run.columns)}.${key}`) ?? 'missing',
        row[key] ?? null,
        unit,
      );
    }
  }
}

/** Checks both themes with axe, and that a phone's page does not scroll sideways. */
export async function expectAccessible(page: Page, within?: string): Promise<void> {
  const views = [
    { theme: 'light', width: 1280 },
    { theme: 'dark', width: 360 },
  ];
  for (const { theme, width } of views) {
    await page.setViewportSize({ width, height: 900 });
    await page.evaluate((name) => (document.documentElement.dataset.theme = name), theme);
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    // No page has a frame, so axe needs no second page in which to join their results.
    const axe = new AxeBuilder({ page }).options({ resultTypes: ['violations'] }).setLegacyMode();
    const { violations } = await (within ? axe.include(within) : axe).analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect(found, `${theme} theme`).toEqual([]);
  }
  await page.setViewportSize({ width: 1280, height: 900 });
}
