import { chromium, type Browser } from '@playwright/test';
import { launch } from 'chrome-launcher';
import lighthouse, { type Result } from 'lighthouse';
import { launchOptions } from '../../tools/chromium';
import { builtPages } from './built-site';

export const TARGET_SCORE = 95;
export const UNTIMED_CATEGORIES = ['accessibility', 'best-practices', 'seo'];

const CHAPTER = '08-io-latency/';

/** Lighthouse's defaults: a mid-range phone on slow 4G, with an empty cache. */
export async function audit(url: string, categories: string[]): Promise<Result> {
  const chrome = await launch({
    chromePath: launchOptions.executablePath ?? chromium.executablePath(),
    // As Playwright starts it. Its sandbox refuses root, and the pages are our own.
    chromeFlags: ['--headless', '--no-sandbox', '--disable-dev-shm-usage', ...launchOptions.args],
  });
  try {
    const flags = {
      port: chrome.port,
      onlyCategories: categories,
      disableFullPageScreenshot: true,
    };
    const result = (await lighthouse(url, flags))?.lhr;
    if (!result || result.runtimeError) {
      throw new Error(`Lighthouse could not load ${url}. ${result?.runtimeError?.message ?? ''}`);
    }
    return result;
  } finally {
    chrome.kill();
  }
}

export function score(result: Result, category: string): number {
  return Math.round(100 * (result.categories[category]?.score ?? 0));
}

/** The audits that cost a category points. */
export function shortfalls(result: Result, category: string): string {
  const weighed = result.categories[category]?.auditRefs.filter(({ weight }) => weight > 0) ?? [];
  const audits = weighed.flatMap(({ id }) => result.audits[id] ?? []);
  return audits
    .filter(({ score }) => score !== 1)
    .map(({ title, displayValue, errorMessage }) => [title, displayValue ?? errorMessage].join(' '))
    .join('; ');
}

async function heaviest(browser: Browser, site: string, folder: string): Promise<string> {
  let most = { path: folder, bytes: 0 };
  for (const path of builtPages().filter((path) => path.startsWith(folder) && path !== folder)) {
    await using page = await browser.newPage();
    await page.goto(site + path);
    const bytes = await page.evaluate(() =>
      ['navigation', 'resource']
        .flatMap((type) => performance.getEntriesByType(type) as PerformanceResourceTiming[])
        .reduce((sum, { decodedBodySize }) => sum + decodedBodySize, 0),
    );
    if (bytes > most.bytes) most = { path, bytes };
  }
  return most.path;
}

/** The pages to audit, each found by a function of the browser and the site's address. */
export const AUDITED: Record<string, (browser: Browser, site: string) => Promise<string>> = {
  'the I/O chapter’s first page': () => Promise.resolve(CHAPTER),
  'its heaviest page': (browser, site) => heaviest(browser, site, CHAPTER),
  'the heaviest networking page': (browser, site) => heaviest(browser, site, '09-networking/'),
  'the heaviest lab page': (browser, site) => heaviest(browser, site, 'labs/'),
};
