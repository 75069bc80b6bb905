import { parse } from 'csv-parse/sync';
import { readFile } from 'node:fs/promises';
import type { Run } from '../../src/client/types';
import { RUN_TIMEOUT_MS } from './backend';
import { fillJoinForm, test } from './classroom';
import { expect } from './fixtures';
import { expectAccessible, expectTables } from './lab-page';

const MARKUP = '<img src=x> Student 2';

test('a student joins, shares a run, runs their own, and is asked again once removed', async ({
  page,
  lab,
  classroom,
}) => {
  await lab.open();
  await lab.preset('Week 3').click();
  await expect(lab.field('Connections')).toHaveAccessibleDescription(/From 1 to 500/);
  await lab.runButton.click();
  await expect(lab.field('Class code')).toBeFocused();
  await fillJoinForm(lab.panel, 'Student 1', 'a-wrong-code');
  await expect(lab.field('Class code')).toHaveAttribute('aria-invalid', 'true');
  await expect(lab.field('Class code')).toBeFocused();
  await expectAccessible(page);
  await fillJoinForm(lab.panel, 'Student 1');
  await expect(lab.run).toContainText('Position 1. The instructor has paused the queue.');
  await expect(lab.runButton).toBeFocused();
  await expect(lab.panel).toContainText('Joined as Student 1');

  const shared = await (
    await classroom.enrol('Student 2')
  ).run('three-servers', {
    conns: 16,
    depth: 8,
  });
  await expect(lab.run).toHaveAttribute('data-run-id', shared.id);
  await expect(lab.run.getByText('shared', { exact: true })).toBeVisible();
  await lab.panel.getByRole('button', { name: 'Run my own' }).click();
  await expect(lab.run).not.toHaveAttribute('data-run-id', shared.id);
  await expect(lab.runButton).toBeFocused();
  const callers = async () => (await classroom.runs()).map(({ names }) => names.join()).sort();
  await expect.poll(callers).toEqual(['Student 1', 'Student 2']);

  await lab.open('reuseport');
  await lab.runButton.click();
  await expect(lab.notice('The run was refused')).toContainText(/try again/i);
  await expect(page.getByRole('link', { name: 'the run that is in the way' })).toHaveAttribute(
    'href',
    new RegExp(`${(await classroom.runs()).find(({ id }) => id !== shared.id)?.id}$`),
  );

  await classroom.removeStudents();
  await lab.runButton.click();
  await expect(lab.panel).toContainText('The class no longer knows this browser');
  await fillJoinForm(lab.panel, 'Student 3');
  await lab.cancelButton.click();
  await expect(lab.announcement).toHaveText('Run cancelled.');
  await lab.panel.getByRole('button', { name: 'Leave the class' }).click();
  await lab.runButton.click();
  await expect(lab.field('Class code')).toBeFocused();
});

test('the course’s values replace the page’s, and a lab that it omits says so', async ({
  page,
  lab,
  classroom,
}) => {
  await page.goto(`class/#secret=${classroom.secret}`);
  await expect(page.getByRole('region', { name: 'Queue' })).toBeVisible();
  // The page's own preset asks for more time than a class allows.
  await page.goto('labs/grpc-models/?preset=shared-queue');
  await expect(lab.panel).toContainText('your runs go first');
  const id = await lab.start();
  expect(await classroom.runs()).toMatchObject([
    { id, priority: true, params: { experiment: 'shared-queue', duration_s: 2 } },
  ]);

  await lab.open('tcp-tuning');
  await expect(lab.notice('This lab is not part of the course')).toBeVisible();
  await expect(lab.recording).toBeVisible();
});

test('predictions reach the projector, and its result those who wait', async ({
  page,
  lab,
  browser,
  backend,
  classroom,
}) => {
  await page.goto('08-io-latency/reuseport/');
  const box = page.locator('.rs-predict').first();
  const question = `${await box.locator('class-ballot').getAttribute('data-question')}`;
  await box.getByRole('radio').nth(0).check();
  await box.getByRole('button', { name: 'Join the class' }).click();
  await fillJoinForm(box, 'Student 1');
  await expect.poll(() => classroom.votes(question)).toEqual([1]);
  await box.getByRole('radio').nth(1).check();
  await expect.poll(() => classroom.votes(question)).toEqual([0, 1]);
  await expect(box.getByRole('status')).toContainText('Counted for the class');
  await box.getByText('Check my prediction').click();
  await expect(box.getByRole('status')).toContainText('before seeing the answer');
  // The last of these choices is none of the question's.
  for (const choice of [1, 1, 2, 9])
    await (await classroom.enrol(MARKUP)).predict(question, choice);

  await using screen = await browser.newPage();
  await screen.goto(`${backend.url}class/?projector=${question}#secret=${classroom.secret}`);
  const bars = screen.getByRole('list', { name: 'Predictions' }).getByRole('listitem');
  await expect(bars).toHaveText([/^None 0% \(0\)/, /75% \(3\)/, /^About half 25% \(1\)/]);
  const filledPercent = (track: Element) => {
    const [whole, fill] = [track, ...track.children].map((each) => each.getBoundingClientRect());
    return whole && fill?.top === whole.top && Math.round((100 * fill.width) / whole.width);
  };
  await expect.poll(() => bars.nth(1).locator('.rs-tally-bar').evaluate(filledPercent)).toBe(75);
  const measured = screen.getByRole('region', { name: 'Measured result' });
  await expect(measured).toBeHidden();
  await screen.getByRole('button', { name: 'Reveal the answer' }).click();
  await expect(bars.nth(2)).toContainText('the answer');
  await expect(measured).toContainText('Nobody has run this here yet');
  const started = screen.waitForResponse('**/api/v1/runs');
  await screen.getByRole('button', { name: 'Measure it now' }).click();
  const { id } = (await (await started).json()) as Run;
  await expect(measured.locator('.rs-judged')).toBeVisible({ timeout: RUN_TIMEOUT_MS });
  const run = await backend.run(id);
  const claim = run.claims.find(({ id }) => id === 'no-affinity');
  await expect(measured).toContainText(`${claim?.evidence}`);
  await expect(measured.locator('.rs-verdict')).toHaveAttribute(
    'data-verdict',
    `${claim?.verdict}`,
  );
  await expect(screen.locator('body')).not.toContainText(/Student \d/);
  await expectAccessible(screen);

  await lab.open('reuseport');
  expect(await lab.start()).not.toBe(id);
  const earlier = lab.run.getByRole('group', { name: 'Earlier result' });
  await expect(earlier).toContainText(/Finished .* ago, with the same parameters/);
  await expectTables(earlier, run);
});

test('the instructor signs in, and manages the queue and the students', async ({
  page,
  backend,
  classroom,
}) => {
  const [one, two] = [await classroom.enrol('Student 1'), await classroom.enrol(MARKUP)];
  const first = await one.run('three-servers');
  const second = await two.run('three-servers', { conns: 1 });

  await page.goto('class/#secret=a-wrong-secret');
  const secret = page.getByLabel('Instructor’s secret');
  await expect(secret).toHaveAccessibleDescription(/not this installation’s secret/);
  await expect(page).toHaveURL(`${backend.url}class/`);
  await secret.fill(classroom.secret);
  await secret.press('Enter');
  const runs = page.getByRole('list', { name: 'Runs' }).getByRole('listitem');
  await expect(runs).toContainText(['Student 1', MARKUP]);
  const students = page.getByRole('table', { name: 'Names' }).getByRole('rowheader');
  await expect(students).toHaveCount(2);
  await expectAccessible(page);

  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download CSV' }).click();
  const cells = parse(await readFile(await (await download).path()), { bom: true }).flat();
  expect(cells).toEqual(
    expect.arrayContaining([MARKUP, second.id].map((text) => expect.stringContaining(text))),
  );

  await runs.first().getByRole('button', { name: 'Cancel' }).click();
  await expect(runs).toHaveCount(1);
  expect((await backend.run(first.id)).status).toBe('cancelled');
  await page.getByRole('button', { name: 'Resume the queue' }).click();
  await expect(page.getByRole('button', { name: 'Pause the queue' })).toBeVisible();

  await page.getByLabel('Preset').selectOption('Week 3');
  await page.getByRole('button', { name: 'Run with priority' }).click();
  await expect(runs.last()).toContainText(/Week 3.*priority/);

  await page.getByRole('button', { name: 'Remove Student 1' }).click();
  await expect(students).toHaveText([MARKUP]);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(secret).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(classroom.secret);
});

test('where a proxy signs students in, the page asks for no code', async ({
  page,
  lab,
  backend,
  classroom,
}) => {
  await backend.stop();
  await backend.start({
    RINGSIDE_CLASS_CODE: '',
    RINGSIDE_USER_HEADER: 'X-Remote-User',
    RINGSIDE_TRUSTED_PROXIES: '127.0.0.1',
  });
  await lab.open();
  await lab.runButton.click();
  await expect(lab.notice('Sign in to run labs')).toBeVisible();

  await page.setExtraHTTPHeaders({ 'X-Remote-User': 'student1' });
  await lab.open();
  await expect(lab.panel).toContainText('Signed in as student1');
  await lab.start();
  expect(await classroom.runs()).toMatchObject([{ names: ['student1'] }]);
});
