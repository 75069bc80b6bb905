// An exercise in the page: the editor, the key, and real compiles.
import type { Locator, Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RUN_TIMEOUT_MS } from './backend';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';

const LONG = { timeout: RUN_TIMEOUT_MS };
const MARKUP = '<img src=x onerror=alert(1)>';
const source = (name: string) =>
  readFileSync(join(import.meta.dirname, `../../../labs/exercises/short-send/${name}.cpp`), 'utf8');

async function openEditor(page: Page, base = ''): Promise<[Locator, Locator]> {
  await page.goto(`${base}08-io-latency/rings/`);
  const box = page.getByRole('region', { name: 'Mend a short send' });
  await box.getByRole('button', { name: 'Open the editor' }).dblclick();
  await expect(box.getByRole('textbox')).toBeFocused();
  return [box, box.getByRole('textbox')];
}

test('with the key, a reader mends a server by keyboard, and races it', async ({
  page,
  context,
  browser,
  backend,
}) => {
  const [box, editor] = await openEditor(page);
  await expect(box).toContainText('open the second link');

  const other = await context.newPage();
  const secret = readFileSync(join(backend.dataDir, 'instructor-secret'), 'utf8').trim();
  await other.goto(`exercises/#secret=${secret}`);
  await expect(other.getByText('This browser now has your key')).toBeVisible();
  expect(other.url()).not.toContain(secret);
  const [, otherEditor] = await openEditor(other);
  await expect(box).not.toContainText('open the second link');

  await editor.press('Control+Home');
  await page.keyboard.insertText(`\n#error ${MARKUP}\n`);
  await expect(otherEditor).toContainText(MARKUP);
  await other.close();
  await page.keyboard.press('Control+Enter');
  await expect(box.locator('.rs-compiler-notes')).toHaveText(
    `Line 2 error: #error ${MARKUP}`,
    LONG,
  );
  await expect(box.locator('.cm-lintRange-error')).toHaveText('error');
  await page.reload();
  await expect(box.locator('.rs-compiler-notes')).toContainText(MARKUP);
  await expect(editor).toContainText(MARKUP);
  await expectAccessible(page, 'code-exercise');

  await box.getByRole('button', { name: 'Start over' }).click();
  await page.keyboard.press('Tab');
  await expect(box.getByRole('button', { name: 'Check', exact: true })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(box.locator('.rs-error')).toContainText('Bytes are lost after a short send.', LONG);

  await editor.press('Control+a');
  await page.keyboard.insertText(source('solution'));
  await box.getByRole('button', { name: 'Race' }).dblclick();
  await expect(box.getByRole('table', { name: 'Results' })).toContainText('yours', LONG);
  await expect(box.locator('.rs-good')).toHaveText('It passed all 11 cases.');
  await expect(box.getByRole('alert')).toHaveCount(0);

  await using stranger = await browser.newPage();
  const link = await box.getByRole('link', { name: 'Permanent link' }).getAttribute('href');
  await stranger.goto(new URL(link ?? '', backend.url).href);
  await expect(stranger.getByText('The code is private to its author.')).toBeVisible();
  await expect(stranger.getByRole('table', { name: 'Results' })).toContainText('yours');
});

test('with no backend, the editor works and saves the file for the terminal', async ({
  page,
  staticUrl,
}) => {
  const [box] = await openEditor(page, staticUrl);
  await expect(box).toContainText('ringside check short-send short-send.cpp');
  await page.keyboard.type('// mine\n');
  const download = page.waitForEvent('download');
  await box.getByRole('button', { name: 'Save the file' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toBe(`// mine\n${source('starter')}`);
});
