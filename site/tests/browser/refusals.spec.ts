import type { Route } from '@playwright/test';
import { MAX_QUEUED } from './backend';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';

test('a bad value is named beside its field, and nothing is sent', async ({ page, lab }) => {
  const posts: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  await lab.open();
  const advanced = lab.panel.locator('summary', { hasText: 'Advanced' });
  await advanced.click();
  await expect(lab.field('Offered rate')).toBeHidden();
  await lab.field('Load').selectOption('Open loop');
  await lab.field('Offered rate').fill('5');
  await advanced.click();

  await lab.runButton.click();
  await expect(lab.field('Offered rate')).toBeFocused();
  await expect(lab.field('Offered rate')).toHaveAccessibleDescription(
    /^Enter a whole number from 100/,
  );
  await expectAccessible(page);
  await lab.field('Offered rate').fill('500');
  await expect(lab.field('Offered rate')).toHaveAttribute('aria-invalid', 'false');
  expect(posts).toEqual([]);
});

test('the backend’s refusal of a combination appears beside the field that it names', async ({
  page,
  lab,
}) => {
  await lab.open();
  await lab.field('Connections').fill('2000');
  await lab.field('Payload').fill('65536');
  const answer = page.waitForResponse('**/api/v1/runs');
  await lab.runButton.click();
  const { error } = (await (await answer).json()) as { error: { field: string } };

  const field = page.locator(`input[name=${error.field}]`);
  await expect(field).toBeFocused();
  await expect(page.locator('.rs-field', { has: field })).toContainText(
    /MiB\. Lower .*Connections/,
  );
  await expect(lab.run).toBeHidden();
});

test('a full queue says when to try again', async ({ lab, backend }) => {
  await backend.occupy();
  for (let n = 0; n < MAX_QUEUED; n++) await backend.submit('three-servers', { duration_s: 1 });
  await lab.open();
  await lab.runButton.click();
  await expect(lab.notice('The run was refused')).toContainText(/queue is full.*Try again in/);
  await expect(lab.announcement).toContainText('The run was refused');
  await expect(lab.runButton).toBeEnabled();
});

const absences = {
  'nothing answers': (route: Route) => route.abort(),
  'a static host answers': (route: Route) => route.fulfill({ status: 404, body: '<h1>404</h1>' }),
};

for (const [how, answer] of Object.entries(absences)) {
  test(`with no backend, where ${how}, the pages say how to start one`, async ({ page, lab }) => {
    await page.route('**/api/v1/**', answer);
    await lab.open();
    await expect(lab.panel.getByText('No backend here')).toBeVisible();
    const asked = page.waitForRequest('**/api/v1/runs');
    await lab.runButton.click();
    await asked;
    await expect(lab.notice('No backend is answering')).toContainText('npm start');
    await expect(lab.runButton).toBeEnabled();

    await page.goto('run/?id=abc');
    await expect(lab.notice('No backend is answering')).toContainText('npm start');
  });
}

test('an unavailable lab gives the backend’s reason before any click', async ({ page, lab }) => {
  const reason = 'io_uring is turned off on this host.';
  const labs = [{ id: 'three-servers', available: false, reason }];
  await page.route('**/api/v1/labs', (route) => route.fulfill({ json: { labs } }));
  await page.goto('labs/three-servers/');
  await expect(lab.notice('This lab cannot run here')).toContainText(reason);
  await expect(lab.runButton).toBeDisabled();
  await page.getByRole('button', { name: 'Try anyway' }).click();
  await expect(lab.run).toBeVisible();
});
