import { Backend } from './backend';
import { buildSite, serveStatic } from './built-site';
import { expect, test } from './fixtures';
import { startRelay } from './relay';

test('a site hosted apart runs labs on a backend that allows its origin, and on no other', async ({
  page,
  lab,
}, info) => {
  test.slow();
  const folder = info.outputPath('dist');
  await using allowed = await serveStatic(folder, '/book');
  await using stranger = await serveStatic(folder, '/book');
  const settings = { RINGSIDE_ALLOWED_ORIGINS: new URL(allowed.url).origin };
  const backend = await Backend.create('apart', settings);
  try {
    await backend.start();
    await using cleanUp = new AsyncDisposableStack();
    const relay = cleanUp.adopt(await startRelay(backend.url), ({ close }) => close());
    await buildSite(folder, { RINGSIDE_BASE_PATH: '/book', RINGSIDE_API_URL: relay.url });
    const asked: string[] = [];
    page.on('request', (request) => request.url().includes('/api/') && asked.push(request.url()));

    await lab.open('three-servers', stranger.url);
    expect(asked, 'requests while reading').toEqual([]);
    await lab.runButton.click();
    const fix = `add ${new URL(stranger.url).origin} to RINGSIDE_ALLOWED_ORIGINS`;
    await expect(lab.notice('No backend is answering')).toContainText(fix);
    await expect(lab.recording).toBeVisible();

    await lab.open('three-servers', allowed.url);
    const id = await lab.start(30);
    await lab.moreSamples();
    // Resuming sends Last-Event-ID, which a browser asks leave for across origins.
    relay.disconnect();
    await expect(lab.run).toContainText('Connection lost');
    relay.reconnect();
    await lab.moreSamples();
    await lab.cancelButton.click();
    await expect(lab.announcement).toHaveText('Run cancelled.');
    await page.getByRole('link', { name: 'Permanent link' }).click();
    await expect(page).toHaveURL(`${allowed.url}run/?id=${id}`);
    await expect(lab.run).toHaveAttribute('data-status', 'cancelled');

    await page.goto(`${stranger.url}run/?id=${id}`);
    await expect(lab.notice('No backend is answering')).toContainText(fix);
    relay.disconnect();
    await expect(lab.notice('No backend is answering')).toContainText('cannot be reached');
  } finally {
    await backend.remove();
  }
});
