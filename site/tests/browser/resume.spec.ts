import { bufferingProxy } from './buffering-proxy';
import { expect, test } from './fixtures';
import { expectTables } from './lab-page';
import { startRelay } from './relay';

test('a refresh and a dropped connection resume the same run, with no sample doubled', async ({
  page,
  lab,
  backend,
}) => {
  const relay = await startRelay(backend.url);
  try {
    const posts: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
    await lab.open('three-servers', relay.url);
    const id = await lab.start(2);
    await lab.moreSamples();

    await page.reload();
    await expect(lab.run).toHaveAttribute('data-run-id', id);
    await expect(lab.field('Time per row')).toHaveValue('2');
    await lab.moreSamples();

    relay.disconnect();
    await expect(lab.run).toContainText('Connection lost. Reconnecting');
    const resumed = page.waitForRequest('**/events');
    relay.reconnect();
    expect(Number((await resumed).headers()['last-event-id'])).toBeGreaterThan(0);
    await lab.finished();

    expect(await lab.sampleCount()).toBe((await backend.samples(id)).length);
    await expectTables(lab.run, await backend.run(id));
    expect(posts).toHaveLength(1);
  } finally {
    relay.close();
  }
});

test('behind a proxy that buffers the stream, the page polls and misses nothing', async ({
  page,
  lab,
  backend,
}) => {
  await using proxy = await bufferingProxy(backend.url);
  const polled: Promise<{ events: { id: number }[] }>[] = [];
  page.on('response', (answer) => answer.url().includes('/poll') && polled.push(answer.json()));
  await lab.open('three-servers', proxy.url);
  const id = await lab.start(30);
  await expect(lab.run).toContainText('The live stream is not getting through');
  await lab.moreSamples();
  await lab.moreSamples();
  await lab.cancelButton.click();
  await expect(lab.announcement).toHaveText('Run cancelled.');

  expect(await lab.sampleCount()).toBe((await backend.samples(id)).length);
  const ids = (await Promise.all(polled)).flatMap(({ events }) => events.map(({ id }) => id));
  expect(ids).toEqual(ids.map((_, index) => index + 1));
  expect(ids.length).toBeGreaterThan(await lab.sampleCount());
});

test('cancel works after a refresh, and says when it could not be sent', async ({
  page,
  lab,
  backend,
}) => {
  await lab.open();
  const id = await lab.start(30);
  await lab.moreSamples();
  await page.reload();

  await page.route('**/cancel', (route) => route.abort(), { times: 1 });
  await lab.cancelButton.click();
  await expect(lab.notice('The run was not cancelled')).toBeVisible();

  await lab.cancelButton.click();
  await expect(lab.notice('The run was cancelled')).toBeVisible();
  await expect(lab.notice('The run was not cancelled')).toBeHidden();
  expect((await backend.run(id)).status).toBe('cancelled');
  await expect(lab.results).toBeHidden();
  await expect(lab.runButton).toBeEnabled();
});

test('a waiting run shows its place, and outlives a restart of the backend', async ({
  lab,
  backend,
}) => {
  await backend.occupy();
  const ahead = await backend.submit('three-servers', { duration_s: 30 });
  await lab.open();
  const id = await lab.start(30);
  await expect(lab.run).toContainText(/Position 2 in the queue, about \d+ (s|min) to wait/);
  const place = lab.run.locator('.rs-status-detail');
  await backend.cancel(ahead);
  await expect(lab.announcement).toHaveText('Queued at position 1.');

  await backend.stop();
  await expect(place).toContainText('Reconnecting');
  await backend.start();
  await expect(lab.announcement).toHaveText('Running.');
  await expect(lab.run).toHaveAttribute('data-run-id', id);
  await lab.cancelButton.click();
  await expect(lab.announcement).toHaveText('Run cancelled.');
});

test('a run that dies with the backend ends as a failure', async ({ lab, backend }) => {
  await lab.open();
  const id = await lab.start(30);
  await lab.moreSamples();
  await backend.stop('SIGKILL');
  await expect(lab.announcement).toContainText('Reconnecting');
  await backend.start();

  const { error } = await backend.run(id);
  await expect(lab.notice('Ringside was stopped during the run')).toContainText(
    `${error?.message}`,
  );
  expect(await lab.sampleCount()).toBe((await backend.samples(id)).length);
  await expect(lab.runButton).toBeEnabled();
});

test('cancelling a shared run withdraws only this reader', async ({ lab, backend }) => {
  const other = await backend.submit('three-servers', { duration_s: 30 }, false);
  await lab.open();
  expect(await lab.start(30)).toBe(other.id);
  await expect(lab.run.getByText('shared', { exact: true })).toBeVisible();

  await lab.cancelButton.click();
  await expect(lab.notice('You have withdrawn from this shared run')).toBeVisible();
  await expect(lab.cancelButton).toBeHidden();
  await lab.moreSamples();
  expect((await backend.run(other.id)).status).toBe('running');

  await backend.cancel(other);
  await expect(lab.announcement).toHaveText('Run cancelled.');
});
