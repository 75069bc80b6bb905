import { defineConfig } from '@playwright/test';
import { launchOptions } from './tools/chromium';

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
    launchOptions,
  },
});
