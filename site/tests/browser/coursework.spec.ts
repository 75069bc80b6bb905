// The example unit, taught: from a gradebook's export to a mark in the file that goes back.
import type { Page } from '@playwright/test';
import { parse } from 'csv-parse/sync';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Backend, RUN_TIMEOUT_MS } from './backend';
import { Classroom } from './classroom';
import { expect, test as base } from './fixtures';
import { expectAccessible } from './lab-page';

const LONG = { timeout: RUN_TIMEOUT_MS };
const MARKUP = '<img src=x onerror=alert(1)>';
const inCheckout = (path: string) => join(import.meta.dirname, '../../..', path);
const COURSE = join(import.meta.dirname, '../../test-results/unit.toml');
// Whatever today is: all open, none late, and with the shortest runs.
const UNIT = readFileSync(inCheckout('deploy/unit/course.toml'), 'utf8')
  .replaceAll(/^opens = \d+/gm, 'opens = 2020')
  .replaceAll(/^due = \d+/gm, 'due = 2099')
  .concat('[course.bounds.three-servers]\nduration_s = { default = 1 }\n');

const test = base.extend({
  backend: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      writeFileSync(COURSE, UNIT);
      const settings = { RINGSIDE_CONFIG: COURSE, RINGSIDE_READER_CODE: 'class' };
      const backend = await Backend.create('class', settings);
      try {
        await backend.start();
        await use(backend);
      } finally {
        await backend.remove();
      }
    },
    { scope: 'worker', timeout: 180_000 },
  ],
});

async function downloaded(page: Page, button: string): Promise<string[][]> {
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: button }).click();
  return parse(readFileSync(await (await download).path()), { bom: true });
}

const firstOn = (page: Page) => page.getByRole('region', { name: '1. What system calls cost' });
const taskOn = (page: Page, name: string | RegExp) => firstOn(page).getByRole('listitem', { name });

test('a student goes from the roster, by two devices and every kind of task, to the gradebook', async ({
  page,
  browser,
  backend,
  lab,
}) => {
  test.slow();
  await using teacher = await browser.newPage();
  await teacher.goto(`${backend.url}class/#secret=${new Classroom(backend).secret}`);
  const roster = teacher.getByLabel('The roster’s file');
  await roster.setInputFiles({ name: 'a.csv', mimeType: 'text/csv', buffer: Buffer.from('Name') });
  await expect(teacher.getByText('no column headed Login')).toBeVisible();
  await roster.setInputFiles(inCheckout('backend/tests/rosters/canvas.csv'));
  await expect(teacher.getByText('Read a Canvas gradebook: 2 new')).toBeVisible();
  const link = (await downloaded(teacher, 'Download the links'))[1]?.[2] ?? '';

  await page.goto(link);
  await taskOn(page, 'Predict').getByLabel('It is about half').check();
  await expect(taskOn(page, 'Predict')).toContainText('1 of 1');
  expect(page.url()).not.toContain('student=');
  await taskOn(page, /One connection/)
    .getByRole('link', { name: 'Open the lab' })
    .click();
  await lab.start();
  await lab.finished();
  await page.goto('me/');
  await taskOn(page, 'Finish the first request').getByRole('link').click();
  const box = page.getByRole('region', { name: 'Finish the first request' });
  await box.getByRole('button', { name: 'Open the editor' }).click();
  await box.getByRole('textbox').press('Control+a');
  const solution = inCheckout('labs/exercises/first-request/solution.cpp');
  await page.keyboard.insertText(readFileSync(solution, 'utf8'));
  await page.keyboard.press('Control+Enter');
  await expect(box.locator('.rs-good')).toContainText('It passed', LONG);
  await page.goto('me/');
  const here = taskOn(page, 'Where did the gain go?');
  await here.getByRole('textbox').fill('Begun on the laptop.');
  await expect(here).toContainText('Saved as a draft.');

  await using phone = await browser.newPage({ viewport: { width: 360, height: 800 } });
  await phone.goto(link);
  await expect(firstOn(phone)).toContainText('3 of 5 tasks done, and 4 of 10 points');
  const there = taskOn(phone, 'Where did the gain go?');
  await expect(there.getByRole('textbox')).toHaveValue('Begun on the laptop.');
  // The laptop hears nothing of the phone's change until its own is refused.
  await page.route('**/me/course', (route) => route.abort());
  await there.getByRole('textbox').fill(`Nothing to batch. ${MARKUP}`);
  await there.getByText('Runs that it cites').click();
  await there.getByRole('checkbox', { name: /Three servers/ }).check();
  await firstOn(phone).getByRole('button', { name: 'Hand in' }).dblclick();
  const receipts = firstOn(phone).getByRole('list', { name: 'Receipts' }).getByRole('listitem');
  await expect(receipts).toHaveText([/^Receipt \w{16}: 4 of 5 tasks/]);
  expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  await here.getByRole('textbox').fill('Typed meanwhile.');
  await expect(here.getByRole('alert')).toContainText('Another tab or device');
  await page.unrouteAll();
  page.on('dialog', (dialog) => dialog.accept());
  await page.reload();
  await expect(here.getByRole('textbox')).toHaveValue('Typed meanwhile.');
  await expectAccessible(page, 'my-course');
  await here.getByRole('button', { name: 'Use the other' }).click();
  await expect(here).toContainText('Handed in as it stands.');

  await teacher.getByLabel('A new assistant’s name').fill('Assistant One');
  await teacher.getByRole('button', { name: 'Make a link' }).dblclick();
  await using marker = await browser.newPage();
  await marker.goto(await teacher.getByLabel('Their link, which is shown only now').inputValue());
  const grid = marker.getByRole('table', { name: 'Grid' });
  await expect(grid.getByRole('row', { name: 'Zoë' })).toContainText('never came');
  await grid.getByRole('link', { name: 'to mark' }).click();
  await expect(marker.locator('.rs-written')).toHaveText(`Nothing to batch. ${MARKUP}`);
  await expect(marker.getByRole('region', { name: 'Cited runs' })).toContainText('epoll');
  await marker.getByLabel('Comment').fill('Cite both runs.');
  await marker.getByLabel('Points').fill('3.5');
  await marker.getByLabel('Points').press('Enter');
  await expect(marker.getByText('Saved 3.5 for One, Student.')).toBeVisible();

  await phone.reload();
  await expect(there).toContainText(/3\.5 of 5.*Cite both runs\./s);
  expect((await downloaded(teacher, 'Export grades')).map((row) => row.slice(0, 6))).toEqual([
    ['Student', 'ID', 'SIS User ID', 'SIS Login ID', 'Section', '1. What system calls cost'],
    ['Points Possible', '', '', '', '', '10'],
    ['One, Student', '101', '000417', 's1', 'CS 350 A', '7.5'],
    ['Zoë, Student', '102', '000418', 's2', 'CS 350 A, CS 350 B', ''],
  ]);
  // The next student at this laptop starts afresh.
  await page.goto((await downloaded(teacher, 'Download the links'))[2]?.[2] ?? '');
  await expect(firstOn(page)).toContainText('0 of 5 tasks done');
  await taskOn(page, 'Finish the first request').getByRole('link').click();
  await expect(box.getByRole('textbox')).toContainText('Your code goes here');

  await page.goto(`${marker.url()}#secret=${new Classroom(backend).secret}`);
  await expect(page.getByRole('region', { name: 'Cited runs' })).toContainText('epoll');
  await expectAccessible(page, 'class-console');
});

test('the front page and the sidebar follow the course file as it changes', async ({ page }) => {
  await page.goto('');
  const banner = page.getByRole('region', { name: 'The course' });
  await expect(banner.getByRole('heading')).toHaveText('Linux I/O in two weeks');
  writeFileSync(COURSE, UNIT.replace('What a system call costs', `**Bold** ${MARKUP}`));
  await expect(async () => {
    await page.reload();
    await expect(banner).toContainText(`Bold ${MARKUP}`, { timeout: 1000 });
  }).toPass();
  await banner.getByRole('link', { name: 'What a syscall costs' }).click();
  const inSidebar = (lab: string) =>
    page.locator(`#starlight__sidebar li:not([hidden]) > a[href$="/labs/${lab}/"]`);
  await expect(inSidebar('service')).toHaveCount(1);
  await expect(inSidebar('file-io')).toHaveCount(0);
});

test('the projector shows where to join, and every question fits 1280 by 720', async ({
  page,
  backend,
}) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto(`class/?projector=fewer-calls#secret=${new Classroom(backend).secret}`);
  await expect(page.getByRole('img', { name: `QR code for ${backend.url}me/` })).toBeVisible();
  const overflowing = () =>
    page.locator('.rs-projector :is(h2, li, button, svg, p, .rs-scroll)').evaluateAll((all) =>
      all.flatMap((each) => {
        const { right, bottom } = each.getBoundingClientRect();
        const scrolls = each.matches('.rs-scroll') && each.scrollWidth > each.clientWidth;
        return each.checkVisibility() && (right > 1280 || bottom > 720 || scrolls)
          ? [each.textContent]
          : [];
      }),
    );
  await page.getByRole('button', { name: 'Reveal the answer' }).click();
  await page.getByRole('button', { name: 'Measure it now' }).click();
  await expect(page.getByRole('button', { name: 'Measure it now' })).toBeDisabled();
  await expect(page.getByRole('button', { name: 'Measure it now' })).toBeEnabled(LONG);
  await expect.poll(overflowing).toEqual([]);
  const choice = page.getByRole('combobox', { name: 'Question' });
  const count = await choice.getByRole('option').count();
  expect(count).toBeGreaterThan(30);
  for (let index = 0; index < count; index++) {
    await choice.selectOption({ index });
    await expect.poll(overflowing).toEqual([]);
  }
});

test('a chapter prints whole, with its answers in the key alone', async ({ page, staticUrl }) => {
  const open = async (kind: string) => {
    await page.emulateMedia({ media: 'screen' });
    await page.goto(`${staticUrl}print/`);
    await page.getByRole('link', { name: `§9 Networking as a ${kind}` }).click();
    await expect(page.getByRole('button', { name: `Print the ${kind}` })).toBeVisible();
    await page.emulateMedia({ media: 'print' });
    await expect(page.locator('whole-chapter article')).toHaveCount(9);
    return page.locator('whole-chapter').innerText();
  };
  const key = await open('key');
  const answers = await page.locator('details[data-answer] p:visible').allInnerTexts();
  const telling = answers.filter((text) => text.length > 80);
  expect(telling.length).toBeGreaterThan(10);
  expect(telling.filter((text) => !key.includes(text))).toEqual([]);
  const worksheet = await open('worksheet');
  expect(telling.filter((text) => worksheet.includes(text))).toEqual([]);
  expect(worksheet).toContain('Close a half-closed connection');
});
