import type { Locator } from '@playwright/test';
import { GRAFANA_URL, expect, test } from './fixtures';
import { expectResult } from './lab-checks';
import { expectAccessible, expectTables, unfold } from './lab-page';

test('Run lab shows live numbers, then the table that the API holds @smoke', async ({
  page,
  lab,
  backend,
}) => {
  const grafanaLinks = () =>
    page
      .getByRole('list', { name: 'This run in Grafana' })
      .getByRole('link')
      .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
  await page.goto('./');
  await page.getByRole('link', { name: 'Go straight to a lab' }).click();
  await expect(lab.recording).toBeVisible();
  const id = await lab.start(1);

  await expect(page.getByRole('list', { name: 'Live numbers' })).toContainText(/\d req\/s/);
  const [liveLink] = await grafanaLinks();
  expect(liveLink).toMatch(new RegExp(`^${GRAFANA_URL}/.*${id}`));
  await expect(page.locator('[data-plot=timeline] canvas')).toBeVisible();
  await lab.finished();

  const run = await backend.run(id);
  expect(run.rows.map(({ name }) => name).sort()).toEqual(['asio', 'epoll', 'grpc', 'uring']);
  await expect(lab.results.getByRole('rowheader')).toHaveText(
    run.rows.map(({ name }) => `${name}`),
  );
  for (const row of run.rows) {
    expect(row).toMatchObject({ conns: 64, errors: 0 });
    expect(row.req_per_s).toBeGreaterThan(0);
  }
  expect(run.comparisons.length).toBeGreaterThan(0);
  expect(run.claims).toHaveLength(5);
  await expectResult(lab.run, run);
  await expect(page.locator('.rs-chart canvas')).toHaveCount(run.plots.length + 1);
  const fixed = run.links.map(({ url }) => url);
  expect(fixed.length).toBeGreaterThan(1);
  expect(fixed).not.toContain(liveLink);
  expect(await grafanaLinks()).toEqual(fixed);

  await lab.run.getByText('Environment', { exact: true }).click();
  await expect(lab.run.locator('.rs-environment dt:visible')).toHaveText(
    Object.keys(run.environment),
  );

  await page.getByRole('link', { name: 'Permanent link' }).click();
  await expect(page).toHaveURL(`${backend.url}run/?id=${id}`);
  await lab.finished();
  await expectResult(lab.run, run);
  expect(await grafanaLinks()).toEqual(fixed);
});

test('the keyboard is enough, focus is never lost, and few things are announced', async ({
  page,
  lab,
}) => {
  async function tabTo(target: Locator, key = 'Tab') {
    for (let presses = 0; presses < 60; presses++) {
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

  await tabTo(lab.preset('One connection'));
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
  expect(said.at(-1)).toMatch(/^Run finished\. .*uring.* epoll's /);

  await tabTo(lab.run.locator('summary', { hasText: 'Claims:' }));
  await page.keyboard.press('Enter');
  await tabTo(lab.run.locator('summary', { hasText: 'Not tested by this run' }));
  await page.keyboard.press('Enter');
  const leftOut = lab.run.getByRole('listitem').filter({ hasText: 'a tenth of epoll' });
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
  await lab.preset('Latency under load').click();
  const secondId = await lab.start(1);
  await lab.finished();
  const [first, second] = [await backend.run(firstId), await backend.run(secondId)];

  const sweep = second.plots.find(({ x }) => x.scale !== 'percentile');
  await unfold(lab.run);
  const curve = lab.run.locator(`.rs-section:has(> [data-plot="${sweep?.id}"])`);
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
