// One reader with many pages and tabs.
import type { Page } from '@playwright/test';
import { RUN_TIMEOUT_MS } from './backend';
import { expect, test } from './fixtures';
import { LabPage, expectAccessible } from './lab-page';

const barOf = (page: Page) => page.getByRole('complementary', { name: 'Your runs' });

test('a run asked for in two tabs follows its reader to eight, and one Cancel ends it', async ({
  page,
  lab,
  context,
  backend,
  browser,
}) => {
  const reading = await context.newPage();
  await reading.goto('glossary/');
  await lab.open();
  const id = await lab.start(30);
  const second = new LabPage(await context.newPage());
  await second.page.goto(page.url());
  expect(await second.start()).toBe(id);
  await expect(second.run).not.toContainText('shared');

  const tabs = [reading, page, second.page];
  while (tabs.length < 8) {
    tabs.push(await context.newPage());
    await tabs.at(-1)?.goto(`run/?id=${id}`);
  }
  for (const tab of tabs) await expect(barOf(tab)).toContainText(/\d+% · /);
  await lab.moreSamples();
  await using stranger = await browser.newPage();
  await stranger.goto(`${backend.url}run/?id=${id}`);
  await expect(stranger.locator('[data-run-id]')).toBeVisible();
  await expect(barOf(stranger)).toBeHidden();

  await page.close();
  await expectAccessible(reading);
  await barOf(reading).getByRole('button', { name: 'Cancel' }).dblclick();
  await expect(barOf(reading)).toContainText('Cancelled');
  await expect(second.announcement).toHaveText('Run cancelled.');
  expect((await backend.run(id)).status).toBe('cancelled');
  await barOf(reading).getByRole('button', { name: 'Dismiss' }).click();
  await expect(barOf(reading)).toBeHidden();
});

test('verdicts reach the chapter that the reader went back to, and My runs has the run', async ({
  page,
  lab,
  backend,
}) => {
  await page.goto('08-io-latency/asio/');
  const claims = page.locator('claim-verdict[data-props*="three-servers"] .rs-claim-head');
  await lab.open();
  const first = await lab.start(1);
  await page.goBack();
  await expect(barOf(page)).toContainText('Finished', { timeout: RUN_TIMEOUT_MS });
  await expect(claims.filter({ hasText: 'in your run' }).first()).toBeAttached();

  await barOf(page).getByRole('link').click();
  await page.getByRole('link', { name: 'Run again with these' }).click();
  await expect(lab.field('Time per row')).toHaveValue('1');
  await lab.field('Connections').fill('2');
  const second = await lab.start();
  await page.getByRole('link', { name: 'My runs' }).click();
  const listed = page.getByRole('list', { name: 'My runs' }).getByRole('listitem');
  await expect(listed).toContainText(['Connections 2', `${(await backend.run(first)).headline}`]);
  await listed.last().getByRole('checkbox').check();
  await listed.first().getByRole('checkbox').check({ timeout: RUN_TIMEOUT_MS });
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Compare these two' }).click();
  await expect(page).toHaveURL(new RegExp(`id=${first}&vs=${second}$`));
});

test('My runs goes on to older runs, and loses none when a new one arrives', async ({
  page,
  lab,
  backend,
}) => {
  await backend.occupy();
  await lab.open();
  await lab.start();
  await lab.cancelButton.click();
  const askAndCancel = (count: number) =>
    page.evaluate(async (count) => {
      const reader = `${localStorage.getItem('ringside:/credentials/reader')}`;
      const headers = { 'Content-Type': 'application/json', 'Ringside-Reader': reader };
      const post = (path: string, body: string) =>
        fetch(`/api/v1/runs${path}`, { method: 'POST', headers, body });
      for (let n = 0; n < count; n++) {
        const { id } = await (await post('', '{"lab": "reuseport"}')).json();
        await post(`/${id}/cancel`, '{}');
      }
      document.dispatchEvent(new Event('visibilitychange'));
    }, count);
  await askAndCancel(21);
  await page.goto('run/');
  const listed = page.locator('[data-listed-run]');
  await expect(listed).toHaveCount(20);
  await page.getByRole('button', { name: 'Show older runs' }).click();
  await expect(listed).toHaveCount(22);
  await askAndCancel(1);
  await expect(listed).toHaveCount(23);
});

test('the form and the address agree, and a bad value there gets the form’s message', async ({
  page,
  lab,
}) => {
  await page.goto('labs/three-servers/?preset=one');
  await expect(lab.field('Connections')).toHaveValue('1');
  await lab.field('Connections').fill('200');
  await expect(page).toHaveURL(/\/\?conns=200$/);
  await page.reload();
  await expect(lab.field('Connections')).toHaveValue('200');
  await lab.preset('One connection').click();
  await expect(page).toHaveURL(/\/\?preset=one$/);

  await page.goto('labs/three-servers/?mode=open&rate_per_s=5&<b>=1');
  await expect(lab.field('Offered rate')).toBeVisible();
  await expect(lab.field('Offered rate')).toHaveAccessibleDescription(/^Enter a whole number/);
  await expect(lab.notice('Part of this link was not used')).toContainText('no “<b>”');
  await expect(lab.panel.locator('.rs-how-to-start')).toHaveCSS('display', 'none');
});

test('what is typed before the script arrives is kept', async ({ page, lab }) => {
  const { promise: typed, resolve } = Promise.withResolvers<undefined>();
  await page.route('**/*.js', (route) => typed.then(() => route.continue()));
  await page.goto('labs/three-servers/', { waitUntil: 'commit' });
  await lab.field('Connections').fill('7');
  resolve(undefined);
  await expect(lab.runButton).toBeEnabled();
  await expect(lab.field('Connections')).toHaveValue('7');
});

test('“Test it” is not offered for a row or a lab that this host cannot measure', async ({
  page,
  lab,
}) => {
  await page.goto('09-networking/');
  const offerFor = (claim: string) => page.locator(`[data-claim=${claim}] run-offer`).first();
  await expect(offerFor('host-is-loopback')).toHaveText(/^This host cannot test it.*HOST_NETWORK/);
  await expect(offerFor('bridge-adds-little')).toContainText('Test it');
  await page.goto('labs/bpf-coroutines/');
  await expect(lab.notice('This lab cannot run here')).toBeVisible();
  await expect(lab.runButton).toBeDisabled();
  await expect(page.locator('run-offer[data-lab=bpf-coroutines] :is(a, button)')).toHaveCount(0);
});
