// Draws public/social.png with the site's own font and picture. Run by `npm run social-image`.
import { chromium } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SOCIAL_IMAGE } from '../src/build/metadata.ts';
import { launchOptions } from './chromium.ts';

const site = join(import.meta.dirname, '..');
const read = (file: string) => readFileSync(join(site, file));
const font = read('node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2');
const { path, width, height } = SOCIAL_IMAGE;

const card = `
<style>
  @font-face {
    font-family: Inter;
    font-weight: 100 900;
    src: url(data:font/woff2;base64,${font.toString('base64')});
  }
  body {
    align-items: center; background: #11151a; color: #fff; display: flex; font: 30px/1.35 Inter;
    gap: 40px; height: 100vh; margin: 0; padding: 0 80px;
  }
  svg { flex: none; }
  b { color: #6fdccf; font-size: 40px; }
  h1 { font-size: 76px; letter-spacing: -0.025em; line-height: 1.05; margin: 24px 0 30px; }
  p { color: #c5ccd4; margin: 0; }
</style>
<div>
  <b>Ringside</b>
  <h1>Don’t trust the benchmark.<br>Run it.</h1>
  <p>io_uring, epoll, Asio and gRPC in C++,<br>measured on your own machine.</p>
</div>
${read('src/assets/rings.svg')}`;

const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage({ viewport: { width, height } });
  await page.setContent(`<!doctype html>${card}`);
  await page.screenshot({ path: join(site, 'public', path) });
} finally {
  await browser.close();
}
