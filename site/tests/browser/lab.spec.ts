import type { Locator } from '@playwright/test';
import { expect, test } from './fixtures';
import { expectAccessible, expectShown, expectTables } from './lab-page';

test('Run lab shows live numbers, then the table that the API holds', async ({
  page,
  lab,
  backend,
}) => {
  await page.goto('./');
  await page.getByRole('link', { name: 'Open the first lab' }).click();
  await expect(page.getByRole('list', { name: 'Claims' }).getByText('not tested')).toHaveCount(3);
  const id = await lab.start(1);

  await expect(page.getByRole('list', { name: 'Live numbers' })).toContainText(/\d req\/s/);
  await expect(page.locator('[data-plot=timeline] canvas')).toBeVisible();
  await lab.finished();

  const run = await backend.run(id);
  expect(run.rows.map(({ name }) => name).sort()).toEqual(['asio', 'epoll', 'grpc', 'uring']);
  await expect(lab.results.getByRole('rowheader')).toHaveText(run.rows.map(({ name }) => name));
  for (const row of run.rows) {
    expect(row).toMatchObject({ conns: 64, errors: 0 });
    expect(row.req_per_s).toBeGreaterThan(0);
  }
  await expectTables(lab.run, run);

  expect(run.comparisons.length).toBeGreaterThan(0);
  for (const { row, baseline, metric, ratio, low, high, verdict } of run.comparisons) {
    const cell = page.locator(
      `[data-row=${row}][data-baseline=${baseline}] [data-metric=${metric}]`,
    );
    const text = (await cell.textContent()) ?? '';
    const [, ...figures] = /^(\S+)× 95% interval (\S+) to (\S+)/.exec(text) ?? [];
    [ratio, low, high].forEach((value, index) => expectShown(figures[index] ?? '', value));
    expect(text).toContain(verdict === 'too_close' ? 'too close to call' : verdict);
  }

  expect(run.claims).toHaveLength(3);
  for (const { text, verdict, evidence } of run.claims) {
    const claim = page.getByRole('listitem').filter({ hasText: text });
    await expect(claim).toContainText(evidence);
    await expect(claim.locator('.rs-verdict')).toHaveAttribute('data-verdict', verdict);
  }
  for (const { message } of run.warnings) await expect(lab.notice(message)).toBeVisible();
  await expect(page.locator('.rs-chart canvas')).toHaveCount(run.plots.length + 1);

  await page.getByText('Environment', { exact: true }).click();
  await expect(page.locator('.rs-environment dt')).toHaveText(Object.keys(run.environment));
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Permanent link' }).click();
  await expect(page).toHaveURL(`${backend.url}run/?id=${id}`);
  await lab.finished();
  await expectTables(lab.run, run);
});

test('the keyboard is enough, focus is never lost, and few things are announced', async ({
  page,
  lab,
}) => {
  async function tabTo(target: Locator, key = 'Tab') {
    for (let presses = 0; presses < 30; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) break;
      await page.keyboard.press(key);
    }
    await expect(target).toBeFocused();
  }
  await lab.open();
  const heard = await lab.announcement.evaluateHandle((region) => {
    const said: string[] = [];
    const options = { characterData: true, childList: true, subtree: true };
    new MutationObserver(() => said.push(region.textContent)).observe(region, options);
    return said;
  });

  await tabTo(page.getByRole('button', { name: 'One connection' }));
  await page.keyboard.press('Space');
  await expect(lab.field('Connections')).toHaveValue('1');
  await tabTo(lab.runButton);
  await page.keyboard.press('Enter');
  await expect(lab.announcement).toHaveText('Running.');
  await expect(lab.runButton).toBeFocused();
  await tabTo(lab.cancelButton);
  await page.keyboard.press('Enter');
  await expect(lab.announcement).toHaveText('Run cancelled.');
  await expect(lab.runButton).toBeFocused();

  await heard.evaluate((said) => said.splice(0));
  await tabTo(lab.field('Time per row'), 'Shift+Tab');
  await page.keyboard.type('1');
  await page.keyboard.press('Enter');
  await expect(lab.announcement).toHaveText('Running.');
  await tabTo(lab.cancelButton);
  await lab.finished();
  await expect(lab.runButton).toBeFocused();
  const said = await heard.jsonValue();
  expect(said.length, said.join('\n')).toBeLessThanOrEqual(4);
  expect(said.at(-1)).toMatch(/^Run finished\. Requests per second: .*epoll [\d,]+/);

  const leftOut = page.getByRole('listitem').filter({ hasText: 'With 64 connections or more' });
  await expect(leftOut).toContainText('not tested');
  await expect(leftOut).toContainText('It needs Connections: at least 64');
});

test('a second run offers a comparison, and a sweep draws its curve', async ({
  page,
  lab,
  backend,
}) => {
  await lab.open();
  const firstId = await lab.start(1);
  await lab.finished();
  const compare = page.getByRole('link', { name: 'Compare with the previous run' });
  await expect(compare).toBeHidden();
  await page.getByRole('button', { name: 'Latency under load' }).click();
  const secondId = await lab.start(1);
  await lab.finished();
  const [first, second] = [await backend.run(firstId), await backend.run(secondId)];

  const sweep = second.plots.find(({ x }) => x.scale !== 'percentile');
  const curve = page.locator('.rs-section', { has: page.locator(`[data-plot="${sweep?.id}"]`) });
  await expect(curve.locator('canvas')).toBeVisible();
  await curve.getByText('The points').click();
  const points = sweep?.series.flatMap((series) => series.points) ?? [];
  await expect(curve.locator('tbody tr')).toHaveCount(points.length);

  await compare.click();
  await expect(page).toHaveURL(`${backend.url}run/?id=${firstId}&vs=${secondId}`);
  await expect(lab.notice('Separate runs are not paired')).toBeVisible();
  const marked = page
    .getByRole('table', { name: 'Parameters' })
    .getByRole('row', { name: /differs/ });
  await expect(marked).toHaveText([/^Load differs\s*Closed loop\s*Sweep$/]);
  await expectTables(page.locator('run-viewer'), first, '[data-side=A]');
  await expectTables(page.locator('run-viewer'), second, '[data-side=B]');
  await expectAccessible(page);
});

test('the ladder shows each rung’s effect beside its text', async ({ page, lab, backend }) => {
  await lab.open('uring-ladder');
  await expect(page.getByRole('link', { name: 'Run the lab' })).toHaveCount(8);
  const fact = page.locator('run-fact[data-key=syscall_ns]').first();
  await expect(fact).toHaveText('not measured yet');
  const id = await lab.start(1);
  await lab.finished();

  const run = await backend.run(id);
  expect(run.rows).toHaveLength(8);
  await expectTables(lab.run, run);
  for (const row of run.rows) {
    const effect = page.getByRole('group', { name: `Effect of ${row.name}`, exact: true });
    if (row.unavailable) {
      await expect(effect).toContainText(`Unavailable: ${row.unavailable}`);
      continue;
    }
    for (const key of ['req_per_s', 'syscalls_per_req', 'cpu_us_per_req']) {
      expectShown(await effect.locator(`[data-column=${key}]`).innerText(), row[key]);
    }
    const own = run.comparisons.filter((comparison) => comparison.row === row.name);
    await expect(effect.locator('[data-metric]')).toHaveCount(own.length);
    for (const { baseline, metric, ratio } of own) {
      const figure = effect.locator(`[data-baseline=${baseline}] [data-metric=${metric}] strong`);
      expectShown(await figure.innerText(), ratio);
    }
  }
  await expect(fact).toHaveText(/\sns$/);
  expectShown(await fact.innerText(), run.environment.syscall_ns);
  await expectAccessible(page);
});
