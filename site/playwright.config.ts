import { defineConfig } from '@playwright/test';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** With no browser named or on PATH, Playwright uses its own. */
const executablePath =
  process.env.RINGSIDE_CHROMIUM ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((path) => existsSync(path));

export default defineConfig({
  testDir: 'tests/browser',
  // The tests share one backend and its one slot.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 900 },
    screenshot: 'only-on-failure',
    launchOptions: { executablePath, args: ['--disable-gpu', '--disable-quic'] },
  },
});
