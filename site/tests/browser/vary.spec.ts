// One run over several values of a number, from the form to its permanent link.
import { formatRatio } from '../../src/lab/format';
import { RUN_TIMEOUT_MS } from './backend';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';

test('a varied run survives a reload, draws each ratio, and can be run again', async ({
  page,
  lab,
  backend,
}) => {
  await page.goto('labs/three-servers/?duration_s=1&conns=2000');
  await lab.panel.getByText('Vary one number').click();
  await lab.field('Vary').selectOption('Payload');
  await expect(lab.field('Values')).toHaveValue('1 16 256 4096 65536');
  await expect(lab.field('Payload')).toBeDisabled();
  await lab.runButton.click();
  await expect(lab.field('Values')).toHaveAccessibleDescription(/^At Payload 65536: .* memory/);
  await expect(lab.field('Values')).toBeFocused();

  await lab.field('Connections').fill('8');
  await lab.field('Values').fill('16,384, 64');
  const id = await lab.start();
  await expect(lab.run).toContainText('at 64: ');
  await page.reload();
  await expect(lab.field('Values')).toBeVisible();
  await expect(lab.run).toContainText('64 / 16,384 bytes');
  await expect(lab.run).toHaveAttribute('data-status', 'succeeded', { timeout: RUN_TIMEOUT_MS });

  const { headline, vary } = await backend.run(id);
  expect(headline).toMatch(/^With Payload from 64 to 16,384 bytes, /);
  await expect(lab.run.locator('.rs-headline').first()).toHaveText(`${headline}`);
  await expect(lab.run.locator('.rs-curve:visible')).toHaveCount(6);
  const curve = lab.run.locator('.rs-curve[data-row=grpc][data-metric=cpu_us_per_req]');
  const parity = await curve.locator('.rs-y-tick[data-label="1×"]').boundingBox();
  expect(vary?.points).toHaveLength(2);
  for (const [index, { comparisons }] of vary?.points.entries() ?? []) {
    const { ratio = NaN } =
      comparisons.find(({ row, metric }) => row === 'grpc' && metric === 'cpu_us_per_req') ?? {};
    const dot = curve.locator('i').nth(index);
    await expect(dot).toHaveAttribute('title', new RegExp(`: ${formatRatio(ratio)}×`));
    const { y = NaN, height = NaN } = (await dot.boundingBox()) ?? {};
    expect(Math.sign((parity?.y ?? NaN) - y - height / 2)).toBe(Math.sign(ratio - 1));
  }
  await lab.run.getByText('Payload 16,384 bytes').click();
  await expect(lab.run.getByRole('table', { name: 'Results' })).toContainText('epoll');
  await lab.run.getByText('All ratios').first().click();
  await expectAccessible(page);

  await page.getByRole('link', { name: 'My runs' }).click();
  await expect(page.locator('[data-listed-run]')).toContainText('Payload 64 / 16,384 bytes');
  await page.goto(`run/?id=${id}&vs=${id}`);
  await expect(page.getByText('has no single table')).toBeVisible();
  await page.goto(`run/?id=${id}`);
  await page.getByRole('link', { name: 'Run again with these' }).click();
  await expect(lab.field('Values')).toHaveValue('64 16384');
  await lab.preset('One connection').click();
  await expect(page).toHaveURL(/\/\?preset=one$/);
});
