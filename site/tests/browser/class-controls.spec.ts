// The instructor's buttons and a student's vote, under double clicks, new tabs and a bad network.
import type { Page } from '@playwright/test';
import { fillJoinForm, test } from './classroom';
import { expect } from './fixtures';

test('the queue’s buttons do what they say, once, and drop nothing', async ({
  page,
  classroom,
}) => {
  const ids: string[] = [];
  for (const conns of [1, 2, 3]) {
    ids.push(
      (await (await classroom.enrol(`Student ${conns}`)).run('three-servers', { conns })).id,
    );
  }
  const [first, second, third] = ids;
  await page.goto(`class/#secret=${classroom.secret}`);
  const button = (id: string | undefined, name: string) =>
    page.locator(`[data-queued-run="${id}"]`).getByRole('button', { name });
  const shown = () =>
    page
      .locator('[data-queued-run]')
      .evaluateAll((all: HTMLElement[]) => all.map(({ dataset }) => dataset.queuedRun));

  await button(second, 'Move to front').click();
  await expect.poll(shown).toEqual([second, first, third]);
  await button(third, 'Move to front').hover();
  await page.mouse.down();
  await page.mouse.up();
  await expect.poll(shown).toEqual([third, second, first]);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(third, 'Move back').click();
  await expect.poll(shown).toEqual([second, first, third]);
  expect((await classroom.runs()).map(({ status }) => status)).toEqual(Array(3).fill('queued'));

  const { promise: released, resolve } = Promise.withResolvers<undefined>();
  await page.route('**/cancel', (route) => released.then(() => route.continue()));
  const asked: string[] = [];
  page.on('dialog', (dialog) => asked.push(dialog.message()));
  for (const id of ids) await button(id, 'Cancel').click();
  resolve(undefined);
  await expect.poll(() => classroom.line()).toEqual([]);
  expect(asked[1]).toMatch(/\(Connections 2\) for Student 2\?$/);

  await page.getByRole('button', { name: 'Resume the queue' }).click();
  await page.getByRole('button', { name: 'Pause the queue' }).dblclick({ delay: 200 });
  await page.getByRole('button', { name: 'Remove Student 1' }).click();
  await expect(page.getByRole('table', { name: 'Names' }).getByRole('rowheader')).toHaveCount(2);
  expect(await classroom.call('/class')).toMatchObject({ paused: true });
});

test('a student hears that the others have left, and who ended the run', async ({
  page,
  lab,
  classroom,
}) => {
  const { id } = await (await classroom.enrol('Student 2')).run('three-servers');
  await lab.open();
  await lab.runButton.click();
  await fillJoinForm(lab.panel, 'Student 1');
  await expect(lab.run).toContainText('Others asked for the same parameters');
  const { students } = await classroom.call<{ students: { id: number }[] }>('/class/students');
  await classroom.call('/class/students/remove', { ids: [students[0]?.id] });
  await expect(lab.run).not.toContainText('Others asked');
  await classroom.call(`/runs/${id}/cancel`, {});
  await expect(lab.notice('The run was cancelled')).toContainText('The instructor cancelled');

  page.removeAllListeners('dialog');
  await lab.panel.getByRole('button', { name: 'Leave the class' }).click();
  await expect(lab.panel, 'the question was dismissed').toContainText('Joined as Student 1');
});

test('a vote is right after a reload, in a new tab, after a Clear and when made offline', async ({
  page,
  context,
  classroom,
}) => {
  const boxOf = (tab: Page) => {
    const box = tab.locator('.rs-predict').first();
    return { box, radios: box.getByRole('radio'), status: box.getByRole('status') };
  };
  await page.goto('08-io-latency/reuseport/');
  const { box, radios, status } = boxOf(page);
  const question = `${await box.locator('class-ballot').getAttribute('data-question')}`;
  await radios.nth(1).check();
  await box.getByRole('button', { name: 'Join the class' }).click();
  await fillJoinForm(box, 'Student 1');
  await expect(status).toContainText('Counted for the class');
  await page.reload();
  await expect(status).toContainText('Counted for the class');
  await expect(radios.nth(1)).toBeChecked();

  await box.getByText('Check my prediction').click();
  const other = boxOf(await context.newPage());
  await other.box.page().goto(page.url());
  await expect(other.status).toContainText('before seeing the answer');
  await other.radios.nth(2).click();
  await expect(other.radios.nth(1)).toBeChecked();
  expect(await classroom.votes(question)).toEqual([0, 1]);

  await classroom.call('/class/predictions/reset', { question });
  await expect(status).toBeEmpty({ timeout: 20_000 });
  await expect(radios.nth(1)).not.toBeChecked();
  await context.setOffline(true);
  await radios.nth(0).check();
  await expect(status).toContainText('Not counted yet');
  await box.getByText('Check my prediction').click();
  await context.setOffline(false);
  await expect(status).toContainText('before seeing the answer is the one counted');
  expect(await classroom.votes(question)).toEqual([1]);
});
