import { test as base, expect } from '@playwright/test';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Run } from '../../src/client/types';
import { Backend, RUN_TIMEOUT_MS, type Caller } from './backend';
import { DIST, serveStatic } from './built-site';
import { LabPage } from './lab-page';

/** The backend only builds links from it, and no test follows one. */
export const GRAFANA_URL = 'https://grafana.invalid/sub';

interface Shared {
  /** The same build on a plain static host. */
  staticUrl: string;
  backend: Backend;
  /** A real run that has ended, for the tests that only read one. */
  stored: Run;
}

export const test = base.extend<{ lab: LabPage }, Shared>({
  backend: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      // A run has links only if it was exported, so this accepts whatever it is sent.
      await using collector = createServer((sent, answer) =>
        sent.resume().on('end', () => answer.end()),
      );
      await once(collector.listen(0, '127.0.0.1'), 'listening');
      const backend = await Backend.create('main', {
        RINGSIDE_GRAFANA_URL: GRAFANA_URL,
        RINGSIDE_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
      });
      try {
        await backend.start();
        await use(backend);
      } finally {
        await backend.remove();
      }
    },
    { scope: 'worker', timeout: 180_000 },
  ],

  staticUrl: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      await using host = await serveStatic(DIST);
      await use(host.url);
    },
    { scope: 'worker' },
  ],

  stored: [
    async ({ backend }, use) => use(await backend.finish('three-servers', { duration_s: 1 })),
    { scope: 'worker', timeout: RUN_TIMEOUT_MS },
  ],

  baseURL: ({ backend }, use) => use(backend.url),

  // No test passes if a script throws, or if anything is asked of another host.
  page: async ({ page, backend }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    page.on('request', (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|blob:|data:)/.test(request.url())) faults.push(request.url());
    });
    page.on('response', async (response) => {
      if (response.status() === 202) backend.remember((await response.json()) as Caller);
    });
    await use(page);
    await backend.cancelAll();
    expect(faults).toEqual([]);
  },

  lab: ({ page }, use) => use(new LabPage(page)),
});

export { expect };
