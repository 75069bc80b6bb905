// The first start: the pages are served while the labs are still being compiled.
import { execFileSync } from 'node:child_process';
import { mkdtempDisposable, open, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Backend } from './backend';
import { expect, test as base } from './fixtures';
import { LabPage, expectAccessible } from './lab-page';

const NOT_READY = 'The labs are not ready yet';

/** `output` is the build's, which succeeds when that is closed. */
const test = base.extend<{ building: { url: string; output: FileHandle } }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
  async building({}, use) {
    await using folder = await mkdtempDisposable(join(tmpdir(), 'ringside-'));
    const fifo = join(folder.path, 'fifo');
    execFileSync('mkfifo', [fifo]);
    const backend = await Backend.create('building');
    try {
      await backend.startBuilding(fifo);
      await using output = await open(fifo, 'w');
      await use({ url: backend.url, output });
    } finally {
      await backend.remove();
    }
  },
});

test('every tab shows the progress and goes live, and a click that waited is one run', async ({
  lab,
  page,
  context,
  building: { url, output },
}) => {
  const other = new LabPage(await context.newPage());
  const posts: string[] = [];
  context.on('request', (request) => {
    if (request.method() === 'POST') posts.push(request.postDataJSON().lab);
  });
  await lab.open('reuseport', url);
  await other.open('seccomp-gate', url);
  await output.write('[1/4] Building\n');
  await expect(other.notice(NOT_READY)).toContainText('Compiling: 25%');
  await page.reload();
  await expect(lab.notice(NOT_READY)).toContainText('Compiling: 25%');
  await expect(lab.recording).toBeVisible();

  await other.runButton.click();
  await other.cancelButton.click();
  await expect(other.notice(NOT_READY)).toContainText('will go live by itself');
  await lab.runButton.dblclick();
  await expect(lab.announcement).toContainText('Your run will start as soon as they are.');
  await expectAccessible(page);

  await output.close();
  await lab.finished();
  await expect(other.panel.locator('.rs-body > .rs-notice')).toHaveCount(0);
  expect(posts).toEqual(['reuseport']);
});

test('a build that fails says so in place of the progress', async ({ lab, building }) => {
  await lab.open('reuseport', building.url);
  await expect(lab.notice(NOT_READY)).toBeVisible();
  await building.output.write('fail\n');
  await expect(lab.notice('This lab cannot run here')).toContainText('could not be built');
  await expect(lab.notice(NOT_READY)).toHaveCount(0);
});
