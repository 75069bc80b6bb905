import { errors, type Page, type Request } from '@playwright/test';
import { gzipSync } from 'node:zlib';

export interface Visit {
  /** Errors in the console, failed requests, requests that write and requests to another host. */
  faults: string[];
  /** Gzipped, inline scripts included and search left out. */
  scriptBytes: number;
}

const QUIET_TIMEOUT_MS = 20_000;

const isSearch = (url: string, code: string) =>
  url.includes('/pagefind/') || code.includes('pagefind-ui');

/** Some things load only once they are in view. */
async function scrollThrough(page: Page): Promise<void> {
  await page.evaluate(async () => {
    for (let top = 0; top < document.documentElement.scrollHeight; top += innerHeight) {
      scrollTo({ top, behavior: 'instant' });
      await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    scrollTo({ top: 0, behavior: 'instant' });
  });
}

/** Reads a page from top to bottom without a click. */
export async function visit(page: Page, url: string): Promise<Visit> {
  const faults: string[] = [];
  const requests: Request[] = [];
  const { origin } = new URL(url);
  page.on('console', (message) => {
    if (message.type() === 'error') faults.push(`${message.text()} (${message.location().url})`);
  });
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => requests.push(request));
  await page.route(
    (target) => target.origin !== origin,
    (route) => {
      faults.push(`Another host: ${route.request().url()}`);
      return route.fulfill();
    },
  );
  const read = async () => {
    requests.length = 0;
    await page.goto(url);
    await scrollThrough(page);
    await page.waitForLoadState('networkidle', { timeout: QUIET_TIMEOUT_MS });
  };
  // Now and then a page that has loaded whole is never reported idle. One that is really never
  // idle fails the second time too.
  await read().catch((error: unknown) => {
    if (!(error instanceof errors.TimeoutError)) throw error;
    const open = requests.filter((request) => request.timing().responseEnd < 0);
    console.log(`Reading ${url} again. Unfinished: ${open.map((each) => each.url()).join(' ')}`);
    return read();
  });

  const inline = page.locator('script:not([src], [type$="json"])');
  const scripts = [(await inline.allTextContents()).join('')];
  // The list grows while a script that we wait for asks for another.
  for (const request of requests) {
    if (request.method() !== 'GET') faults.push(`${request.method()} ${request.url()}`);
    const response = await request.response();
    if (request.resourceType() !== 'script' || !response?.ok()) continue;
    const code = await response.text();
    if (!isSearch(request.url(), code)) scripts.push(code);
  }
  return { faults, scriptBytes: scripts.reduce((sum, code) => sum + gzipSync(code).length, 0) };
}
