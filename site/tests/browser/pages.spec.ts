import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Backend } from './backend';
import { expect, test } from './fixtures';
import { expectAccessible } from './lab-page';

const PAGES = ['./', 'labs/three-servers/', 'labs/uring-ladder/', 'run/'];
const SCRIPT_BUDGET_BYTES = 50_000;

for (const path of PAGES) {
  test(`reading ${path} starts no run, loads little script and passes axe`, async ({ page }) => {
    const methods = new Set<string>();
    const scripts: Promise<string>[] = [];
    page.on('response', (response) => {
      methods.add(response.request().method());
      if (response.request().resourceType() === 'script') scripts.push(response.text());
    });
    await page.goto(path, { waitUntil: 'networkidle' });
    const loaded = await Promise.all(scripts);
    const inline = await page.locator('script:not([src])').allTextContents();
    const sizes = [...loaded, inline.join('')]
      .filter((code) => !code.includes('pagefind-ui'))
      .map((code) => gzipSync(code).length);

    expect([...methods]).toEqual(['GET']);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(SCRIPT_BUDGET_BYTES);
    expect(loaded.join('')).not.toContain('uplot');
    await expectAccessible(page);
  });
}

test.describe('without JavaScript', () => {
  test.use({ javaScriptEnabled: false });

  test('the form and the claims can still be read', async ({ page, lab }) => {
    await page.goto('labs/three-servers/');
    await expect(lab.field('Connections')).toHaveValue('64');
    await expect(lab.runButton).toBeDisabled();
    await expect(page.getByRole('list', { name: 'Claims' })).toContainText('not tested');
  });
});

test('a build under a sub-path has no broken link, and runs a lab', async ({ page, lab }, info) => {
  const settings = {
    RINGSIDE_BASE_PATH: '/some/where',
    RINGSIDE_SITE_DIR: info.outputPath('dist'),
  };
  await promisify(execFile)('npm', ['run', 'build', '--', '--outDir', settings.RINGSIDE_SITE_DIR], {
    env: { ...process.env, ...settings },
  });
  const nested = await Backend.create('nested', settings);
  try {
    await nested.start();
    const broken: string[] = [];
    page.on('response', (response) => response.status() >= 400 && broken.push(response.url()));
    const links = new Set<string>();
    for (const path of PAGES) {
      await page.goto(nested.url + path, { waitUntil: 'networkidle' });
      const found = await page
        .locator('a[href]')
        .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
      found.filter((href) => href.includes('//127.0.0.1')).forEach((href) => links.add(href));
    }
    for (const link of links) {
      const response = await page.request.get(link);
      const anchor = decodeURIComponent(new URL(link).hash.slice(1));
      const found =
        response.ok() && (!anchor || (await response.text()).includes(`id="${anchor}"`));
      if (!found || !link.startsWith(nested.url.slice(0, -1))) broken.push(link);
    }

    await lab.open('three-servers', nested.url);
    const id = await lab.start(30);
    await expect(page.locator('.rs-chart canvas')).toBeVisible();
    await page.getByRole('link', { name: 'Permanent link' }).click();
    await expect(lab.run).toHaveAttribute('data-run-id', id);
    expect(broken).toEqual([]);
  } finally {
    await nested.remove();
  }
});
