// One build for a sub-path, on a static host and behind the backend.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SOCIAL_IMAGE } from '../../src/build/metadata';
import { Backend } from './backend';
import { buildSite, builtPages, serveStatic } from './built-site';
import { crawl } from './crawl';
import { expect, test as base } from './fixtures';
import { repeatedRecordings } from './markup';
import { visit } from './visit';

const BASE_PATH = '/some/where';
const REPOSITORY = 'https://example.org/ringside';
const FOLDER = join(import.meta.dirname, '../../test-results/sub-path');

const test = base.extend<object, { site: string }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      await using host = await serveStatic(FOLDER, BASE_PATH);
      await buildSite(FOLDER, {
        RINGSIDE_BASE_PATH: BASE_PATH,
        RINGSIDE_SITE_URL: host.url,
        RINGSIDE_REPOSITORY_URL: REPOSITORY,
      });
      await use(host.url);
      await rm(FOLDER, { recursive: true });
    },
    { scope: 'worker', timeout: 300_000 },
  ],
});

const locations = (xml: string) => [...xml.matchAll(/<loc>(.*?)<\/loc>/g)].map(([, url]) => url);
const fetchText = async (url = '') => (await fetch(url)).text();

test('no link, anchor or asset is broken, and every page is linked to', async ({ site }) => {
  const { reached, broken } = await crawl([site, `${site}404.html`, `${site}run/`]);
  expect(broken).toEqual([]);
  expect(reached).toEqual(expect.arrayContaining(builtPages(FOLDER).map((path) => site + path)));
  for (const kind of [/\.woff2$/, /\.js$/, /social\.png$/, /sitemap-index\.xml$/]) {
    expect(reached).toContainEqual(expect.stringMatching(kind));
  }
});

// eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
test('the crawl finds each kind of break', async ({}, info) => {
  await using host = await serveStatic(info.outputPath(), BASE_PATH);
  const files = {
    'index.html': `<link rel="stylesheet" href="style.css"><p id="here">
      <a href="#here">.</a><a href="next/#there">.</a><a href="#no-own-anchor">.</a>
      <a href="next/#no-anchor">.</a><a href="no-page/">.</a><a href="/next/">No base path</a>`,
    'next/index.html': `<p id="there"><a download href="no.excalidraw">.</a><a href="../#no-way-back">.</a>
      <img srcset="no-wide.png 2x"><meta property="og:image" content="${host.url}no-social.png">`,
    'style.css': '@font-face { src: url(no-font.woff2) }',
  };
  await mkdir(info.outputPath('next'));
  for (const [name, text] of Object.entries(files)) await writeFile(info.outputPath(name), text);
  const { broken } = await crawl([host.url]);
  const expected = [
    '#no-own-anchor',
    '#no-way-back',
    'next/#no-anchor',
    'no-page/',
    '/next/',
    'next/no.excalidraw',
    'next/no-wide.png',
    'no-social.png',
    'no-font.woff2',
  ];
  expect(new Set(broken.map((link) => link.split(' ')[0]))).toEqual(
    new Set(expected.map((link) => new URL(link, host.url).href)),
  );
});

test('with no backend, every kind of page loads without a fault', async ({ site, context }) => {
  const repeats = repeatedRecordings(FOLDER);
  const pages = builtPages(FOLDER).filter((path) => !repeats.has(path));
  test.setTimeout(pages.length * 15_000);
  const read = async () => {
    for (let path = pages.pop(); path !== undefined; path = pages.pop()) {
      await using page = await context.newPage();
      expect.soft((await visit(page, site + path)).faults, `/${path}`).toEqual([]);
    }
  };
  // Most of a visit is waiting for the network to fall quiet.
  await Promise.all([read(), read(), read()]);
});

test('the sitemap lists the pages, and each names its address and picture', async ({ site }) => {
  const [index] = /(?<=Sitemap: ).*/.exec(await fetchText(`${site}robots.txt`)) ?? [];
  const [sitemap] = locations(await fetchText(index));
  const unlisted = ['404.html', 'run/', 'class/', 'me/', 'print/'];
  const listed = builtPages(FOLDER).filter((path) => !unlisted.includes(path));
  expect(locations(await fetchText(sitemap)).sort()).toEqual(listed.map((path) => site + path));
  for (const path of listed) {
    const html = await fetchText(site + path);
    expect(html).toContain(`<link rel="canonical" href="${site}${path}"`);
    expect(html).toContain(`<meta property="og:image" content="${site}social.png"`);
    expect(html).not.toContain('content="noindex"');
  }
  for (const path of unlisted) expect(await fetchText(site + path)).toContain('content="noindex"');
  const png = await readFile(join(FOLDER, SOCIAL_IMAGE.path));
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([
    SOCIAL_IMAGE.width,
    SOCIAL_IMAGE.height,
  ]);
});

test('search finds prose and code, and not the text of a widget', async ({ site, page }) => {
  const dialog = page.getByRole('dialog', { name: 'Search' });
  const search = async (text: string) => {
    await page.getByRole('button', { name: 'Search', exact: true }).click();
    await dialog.getByRole('textbox').fill(text);
  };
  await page.goto(`${site}labs/three-servers/`);
  const hint = 'Open connections to each TCP server';
  await expect(page.locator('lab-runner').first()).toContainText(hint);
  await search(`"${hint}"`);
  await expect(dialog).toContainText('No page mentions');

  for (const text of ['Little’s law', 'epoll_wait']) {
    await page.goto(site);
    await search(text);
    await dialog.getByRole('link').first().click();
    await expect(page).toHaveURL(new RegExp(`^${site}.`));
    await expect(page.locator('main')).toContainText(text);
  }

  await page.goto(site);
  await search('tcp_tw_reuse');
  await expect(dialog.getByRole('link').first()).toHaveText('TCP settings that matter');
  await page.goto(site);
  await search('"backup program"');
  await dialog.getByRole('link', { name: 'A generous buffer' }).click();
  await expect(page.getByText('A backup program')).toBeInViewport();
});

test('given the repository’s address, the front page says to clone it', async ({ site, page }) => {
  await page.goto(site);
  await expect(page.locator('main')).toContainText(`git clone ${REPOSITORY} ringside`);
});

test('the backend serves it too, and runs a lab', async ({ site, page, lab }) => {
  const settings = { RINGSIDE_BASE_PATH: new URL(site).pathname, RINGSIDE_SITE_DIR: FOLDER };
  const nested = await Backend.create('nested', settings);
  try {
    await nested.start();
    const broken: string[] = [];
    page.on('response', (response) => response.status() >= 400 && broken.push(response.url()));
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
