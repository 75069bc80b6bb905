import { build } from 'esbuild';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium, type Browser, type Page } from 'playwright-core';
import type * as InPage from './in-page.ts';

/** Nothing listens here: every request is answered from the disk, or refused. */
const ORIGIN = 'http://localhost';
const LIBRARY = dirname(fileURLToPath(import.meta.resolve('@excalidraw/excalidraw')));

/** With no browser named or on PATH, Playwright uses its own. */
function findChromium(): string | undefined {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((path) => join(path, 'chromium'));
  return process.env.RINGSIDE_CHROMIUM || onPath.find((path) => existsSync(path));
}

async function bundle(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'in-page.ts')],
    bundle: true,
    format: 'esm',
    // Only the editor's Mermaid dialog loads this, and it would triple the bundle.
    external: ['@excalidraw/mermaid-to-excalidraw'],
    write: false,
  });
  return outputFiles.map(({ text }) => text).join('');
}

/** Excalidraw's own library, in a headless browser that reaches no network. */
export class Excalidraw implements AsyncDisposable {
  readonly page: Page;
  readonly #browser: Browser;
  readonly #refused: string[] = [];

  private constructor(browser: Browser, page: Page) {
    this.#browser = browser;
    this.page = page;
  }

  static async start(): Promise<Excalidraw> {
    const script = await bundle();
    const browser = await chromium.launch({ executablePath: findChromium() });
    const excalidraw = new Excalidraw(browser, await browser.newPage());
    await excalidraw.#load(script);
    return excalidraw;
  }

  async #load(script: string): Promise<void> {
    await this.page.route('**', (route) => {
      const { origin, pathname, href } = new URL(route.request().url());
      if (origin === ORIGIN) {
        if (pathname === '/') return route.fulfill({ contentType: 'text/html', body: '' });
        if (pathname === '/in-page.js') {
          return route.fulfill({ contentType: 'text/javascript', body: script });
        }
        const path = join(LIBRARY, pathname);
        if (existsSync(path)) return route.fulfill({ path });
      }
      this.#refused.push(href);
      return route.abort();
    });
    await this.page.goto(ORIGIN);
    await this.page.evaluate((origin) => {
      // Without workers, fonts are subset on the page itself, which needs no second bundle.
      Object.assign(window, { EXCALIDRAW_ASSET_PATH: origin, Worker: undefined });
    }, ORIGIN);
  }

  async open(drawing: string): Promise<InPage.Opened> {
    const opened = await this.page.evaluate(
      async ({ module, drawing }) => ((await import(module)) as typeof InPage).open(drawing),
      { module: '/in-page.js', drawing },
    );
    // Excalidraw would carry on, and link to a font that it could not embed.
    const refused = this.#refused.splice(0);
    if (refused.length > 0) throw new Error(`The drawing needs ${refused.join(', ')}.`);
    return opened;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#browser.close();
  }
}
