import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** With no browser named or on PATH, Playwright uses its own. */
const executablePath =
  process.env.RINGSIDE_CHROMIUM ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((path) => existsSync(path));

export const launchOptions = { executablePath, args: ['--disable-gpu', '--disable-quic'] };
