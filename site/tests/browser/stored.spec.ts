import { parse } from 'csv-parse/sync';
import type { RunError } from '../../src/client/types';
import { expect, test } from './fixtures';
import { expectAccessible, showAltered, unfold } from './lab-page';

test('a link follows a live run, and grants reading alone', async ({ page, lab, backend }) => {
  const caller = await backend.occupy();
  await page.goto(`run/?id=${caller.id}`);
  await lab.moreSamples();
  await expect(page.getByRole('progressbar')).toBeVisible();
  await expect(lab.cancelButton).toBeHidden();
  await expectAccessible(page);
  await backend.cancel(caller);
  await expect(lab.notice('The run was cancelled')).toBeVisible();
});

test('a missing, unknown or malformed id is explained', async ({ page, lab, stored }) => {
  await page.goto('run/?id=0123');
  await expect(lab.notice('This run cannot be shown')).toContainText('0123');
  await page.goto(`run/?id=${stored.id}&vs=0123`);
  await expect(lab.notice('This run cannot be shown')).toContainText('0123');
  await expect(lab.results).toBeVisible();
  await page.goto(`run/?id=${encodeURIComponent('../<b>x</b>')}`);
  await expect(lab.notice('This run cannot be shown')).toContainText('../<b>x</b>');

  await page.goto('run/');
  await expect(page.getByText('You have no runs yet')).toBeVisible();
  await page.getByLabel('Open a run').fill(stored.id);
  await page.keyboard.press('Enter');
  await expect(lab.results).toBeVisible();
  await page.getByLabel('Compare with another run').fill(page.url());
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Two runs side by side' })).toBeVisible();
  await expect(page.getByText('differs', { exact: true })).toHaveCount(0);
});

test('each export holds the run and its command, and no cancel token', async ({
  page,
  lab,
  backend,
}) => {
  await lab.open();
  const answer = page.waitForResponse('**/api/v1/runs');
  const id = await lab.start(1);
  const { cancel_token: token } = (await (await answer).json()) as { cancel_token: string };
  await lab.finished();
  const run = await backend.run(id);
  await unfold(lab.run);
  const command = await lab.run.locator('.rs-command').innerText();
  expect(command).toMatch(/^ringside run three-servers( --set \w+=\w+)+$/);
  expect(command).toContain('--set duration_s=1');

  async function exported(format: string): Promise<string> {
    const text = await lab.exported(format);
    expect(text).toContain(command);
    expect(text).not.toContain(token);
    return text;
  }
  const url = `${backend.url}run/?id=${id}`;
  expect(JSON.parse(await exported('JSON'))).toEqual({ ...run, command, url });
  expect(parse(await exported('CSV'), { columns: true, cast: true })).toMatchObject(
    run.rows.map(({ name, req_per_s, p99_us }) => ({ name, req_per_s, p99_us })),
  );
  const markdown = await exported('Markdown');
  for (const { name } of run.rows) expect(markdown).toContain(`| ${name} | 64 | `);
});

test('each kind of failure has its own words', async ({ page, lab, stored }) => {
  const titles: Record<RunError['kind'], string> = {
    unsupported_host: 'This host cannot run the lab',
    lab_failed: 'The lab failed',
    timeout: 'The run passed its deadline',
    internal: 'A fault in Ringside ended the run',
  };
  for (const kind of Object.keys(titles) as RunError['kind'][]) {
    const error = { kind, code: kind, message: 'What went wrong.', diagnostics: ['one', 'two'] };
    await showAltered(page, stored, { status: 'failed', error, rows: [], claims: [] });
    await expect(lab.notice(titles[kind])).toContainText(error.message);
    await expect(lab.results).toBeHidden();
  }
  await page.getByText('The lab’s last output').click();
  await expect(page.locator('.rs-notice pre')).toHaveText('one\ntwo');
  await expectAccessible(page);
});

test('nulls and unavailable rows give their reasons, and a run’s text stays text', async ({
  page,
  lab,
  stored,
}) => {
  const html = '<img src=x data-injected>';
  await showAltered(page, stored, {
    title: html,
    headline: html,
    rows: [
      { ...stored.rows[0], name: html, p99_us: null, notes: { p99_us: `No value: ${html}` } },
      { name: 'absent', unavailable: `Not here: ${html}` },
    ],
    warnings: [{ code: 'w', message: html }],
    claims: [{ id: 'c', text: html, verdict: 'did_not_hold', evidence: html, measured: null }],
    environment: { [html]: html },
    traces: stored.traces.map((trace) => ({
      ...trace,
      row: html,
      spans: trace.spans.map((span) => ({ ...span, name: html, attributes: { [html]: html } })),
    })),
    links: [{ title: 'A dashboard', url: 'javascript:void 0' }],
  });
  await expect(page.locator('.rs-headline')).toHaveText(html);
  await expect(lab.results.getByRole('rowheader')).toHaveText([html, 'absent']);
  await expect(lab.results.locator('[data-column=p99_us]')).toHaveText('—, note 1');
  await expect(page.getByRole('list', { name: 'Notes' }).first()).toContainText(
    `No value: ${html}`,
  );
  await expect(lab.results).toContainText(`Unavailable: Not here: ${html}`);
  await expect(page.locator('.rs-span-name').first()).toContainText(html);
  await expect(page.locator('[data-injected], a[href^=javascript]')).toHaveCount(0);
});
