// Reading online: the built site on a plain static host, with JavaScript and without.
import { formatDay } from '../../src/lab/format';
import { expect, test } from './fixtures';
import { MANIFESTS, expectResult, expectRowEffects, recordingOf } from './lab-checks';
import { expectTables } from './lab-page';

test.describe('without JavaScript', () => {
  test.use({ javaScriptEnabled: false });

  for (const { id } of MANIFESTS) {
    test(`${id} shows its recording, labelled`, async ({ page, lab, staticUrl }) => {
      const recording = recordingOf(id);
      await page.goto(`${staticUrl}labs/${id}/`);
      await expect(lab.runButton).toBeDisabled();
      await expect(lab.panel.getByText('Needs JavaScript')).toBeVisible();
      await expect(lab.panel.getByText(/Takes about \d/)).toBeAttached();
      const label = lab.recording.locator('summary').first();
      const { cpu, kernel, syscall_ns } = recording.environment;
      for (const part of [
        'Recording',
        formatDay(recording.ended_at),
        cpu,
        kernel,
        `${Number(syscall_ns).toLocaleString('en-US')} ns a system call`,
      ]) {
        await expect(label).toContainText(String(part));
      }
      await expectResult(lab.recording, recording);
      await expectRowEffects(page.locator('main'), recording);
      await expect(lab.recording.getByText(`ringside run ${id}`)).toBeVisible();
    });
  }

  test('the other presets’ recordings are a link away', async ({ page, lab, staticUrl }) => {
    await page.goto(`${staticUrl}labs/three-servers/`);
    await lab.recording.getByRole('link', { name: 'Latency under load' }).click();
    await expectResult(page.locator('[data-recording]'), recordingOf('three-servers', 'sweep'));
  });
});

test('learning that there is no backend moves nothing, and logs nothing', async ({
  page,
  lab,
  staticUrl,
}) => {
  const logged: string[] = [];
  page.on('console', (message) => logged.push(message.text()));
  const answer = Promise.withResolvers<undefined>();
  await page.route('**/api/v1/labs', (route) => answer.promise.then(() => route.continue()));
  await page.setViewportSize({ width: 360, height: 800 });
  await lab.open('three-servers', staticUrl);
  await page.evaluate(() => document.fonts.ready);
  await expect(lab.panel.getByText('Takes about')).toBeVisible();
  const before = await lab.recording.boundingBox();

  answer.resolve(undefined);
  await expect(lab.panel.getByText('No backend here')).toBeVisible();
  expect(await lab.recording.boundingBox()).toEqual(before);
  expect(logged).toEqual([]);

  await lab.runButton.click();
  await expect(lab.notice('No backend is answering')).toContainText('npm start');
  await expect(lab.recording).toBeVisible();
});

test('a preset brings its own recording, by a click or by a link', async ({
  page,
  lab,
  staticUrl,
}) => {
  await page.goto(`${staticUrl}labs/three-servers/?preset=many`);
  await expect(lab.field('Connections')).toHaveValue('500');
  await expect(lab.recording).toHaveAttribute('data-recording', 'many');
  await expectTables(lab.recording, recordingOf('three-servers', 'many'));

  await page.route('**/large.json', (route) => route.abort());
  await lab.preset('16 KiB messages').click();
  await expect(lab.panel).toContainText('The recording of this preset did not load');
  await lab.preset('Latency under load').click();
  await expect(lab.recording).toHaveAttribute('data-recording', 'sweep');
  await expectResult(lab.recording, recordingOf('three-servers', 'sweep'));
});

test('on paper, every table fits and the form is gone', async ({ page, lab, staticUrl }) => {
  await lab.open('uring-ladder', staticUrl);
  // The printable width of A4, in CSS pixels.
  await page.setViewportSize({ width: 700, height: 1000 });
  await page.emulateMedia({ media: 'print' });
  await expect(lab.panel.locator('form')).toBeHidden();
  const overflows = await lab.recording
    .locator('.rs-scroll')
    .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  expect(overflows).toEqual([0, 0, 0, 0]);
});
