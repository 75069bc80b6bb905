// A result gives its answer first, on one screen.
import type { Locator } from '@playwright/test';
import type { Run } from '../../src/client/types';
import { expect, test } from './fixtures';
import { MANIFESTS } from './lab-checks';
import { showAltered } from './lab-page';

const LAPTOP = { width: 1280, height: 800 };
const overflowOf = (table: Locator) =>
  table.evaluate(({ parentElement: box }) => box && box.scrollWidth - box.clientWidth);

test('every lab’s headline, picture and table fit one screen', async ({ page, lab, staticUrl }) => {
  await page.setViewportSize(LAPTOP);
  for (const { id } of MANIFESTS) {
    await page.goto(`${staticUrl}labs/${id}/`);
    const answer = await lab.recording.locator('.rs-answer').boundingBox();
    const bar = await page.locator('header').first().boundingBox();
    expect.soft(Number(answer?.height) + Number(bar?.height), id).toBeLessThan(LAPTOP.height - 40);
    expect
      .soft(await overflowOf(lab.recording.getByRole('table', { name: 'Results' })), id)
      .toBe(0);
  }
});

test('in a chapter, no summary table scrolls sideways', async ({ page, staticUrl }) => {
  await page.setViewportSize(LAPTOP);
  for (const path of ['09-networking/', '09-networking/accept-queue/', '08-io-latency/']) {
    await page.goto(staticUrl + path);
    await page.locator('[data-recording]').evaluateAll((all) => {
      for (const each of all) each.toggleAttribute('open', true);
    });
    const tables = await page.getByRole('table', { name: 'Results' }).all();
    expect(tables.length, path).toBeGreaterThan(0);
    for (const table of tables) expect.soft(await overflowOf(table), path).toBe(0);
  }
});

test('a phone has the rate, p99 and errors in view', async ({ page, lab, staticUrl }) => {
  await page.setViewportSize({ width: 360, height: 800 });
  for (const id of ['three-servers', 'uring-ladder', 'poll-matrix', 'grpc-models']) {
    await page.goto(`${staticUrl}labs/${id}/`);
    const table = lab.recording.getByRole('table', { name: 'Results' });
    const heads = await table.getByRole('columnheader').allInnerTexts();
    expect
      .soft(
        heads
          .map((head) => head.split(/\s/)[0])
          .slice(1)
          .sort(),
        id,
      )
      .toEqual(['Errors', 'p99', 'req/s']);
    expect.soft(await overflowOf(table), id).toBe(0);
  }
});

test('an unresolved result offers a new, longer run', async ({ page, lab, backend }) => {
  // No healthy host is unresolved to order, so the real run is altered.
  const longer = { param: 'duration_s', value: 7, enough: true };
  await lab.open();
  await lab.field('Connections').fill('8');
  const id = await lab.start(1);
  await lab.finished();
  const real = await backend.run(id);
  const comparisons = real.comparisons.map((each) => ({ ...each, finding: 'unresolved' as const }));
  const run = { ...real, comparisons, longer };
  await page.route(`**/runs/${id}`, (route) => route.fulfill({ json: run }));
  await page.reload();
  await expect(lab.run).toContainText('Time per row: 7 s should settle what is unresolved');

  const answer = page.waitForResponse('**/api/v1/runs');
  await lab.run.getByRole('button', { name: 'Measure longer' }).dblclick();
  const next = (await (await answer).json()) as Run;
  expect(next.params).toMatchObject({ conns: 8, duration_s: 7 });
  await expect(lab.run).toHaveAttribute('data-run-id', next.id);
  await expect(lab.field('Time per row')).toHaveValue('7');
  await expect(lab.runButton).toBeFocused();
  await lab.cancelButton.click();
  await expect(lab.announcement).toHaveText('Run cancelled.');

  await showAltered(page, run, {});
  await page.getByRole('link', { name: 'Measure longer' }).click();
  await expect(lab.field('Connections')).toHaveValue('8');
  await expect(lab.field('Time per row')).toHaveValue('7');
});

test('side by side gives both runs’ ratios, and says whether the hosts differ', async ({
  page,
  lab,
  stored,
}) => {
  await page.setViewportSize({ width: 360, height: 800 });
  await page.goto(`run/?id=${stored.id}&vs=${stored.id}`);
  await expect(lab.notice('The hosts are alike')).toBeVisible();
  await expect(page.locator('.rs-paired-ratios .rs-forest')).toHaveCount(
    2 * stored.comparisons.length,
  );
  expect(await overflowOf(page.getByRole('table', { name: 'Ratios of req/s' }))).toBe(0);

  const environment = {
    ...stored.environment,
    syscall_ns: 3 * Number(stored.environment.syscall_ns),
  };
  await showAltered(page, stored, { id: 'other', environment });
  await page.goto(`run/?id=${stored.id}&vs=other`);
  await expect(lab.notice('The hosts differ')).toBeVisible();
});
