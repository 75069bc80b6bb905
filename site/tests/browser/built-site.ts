import compression from 'compression';
import express from 'express';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { globSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

const SITE = join(import.meta.dirname, '../..');
export const DIST = join(SITE, 'dist');

/** Every page of a build, from the site's root: ``, `404.html`, `labs/three-servers/`. */
export function builtPages(folder = DIST): string[] {
  const files = globSync('**/*.html', { cwd: folder });
  if (files.length === 0) throw new Error(`${folder} holds no page. Run \`npm run build\`.`);
  return files.map((file) => file.replace(/index\.html$/, '')).sort();
}

export async function buildSite(folder: string, settings: Record<string, string>): Promise<void> {
  await promisify(execFile)('npm', ['run', 'build', '--', '--outDir', folder], {
    cwd: SITE,
    env: { ...process.env, ...settings },
  });
}

export interface StaticHost extends AsyncDisposable {
  /** Ends in a slash. */
  url: string;
}

/** Does what any static host does and no more: files, `index.html` for a folder, and gzip. */
export async function serveStatic(folder: string, base = ''): Promise<StaticHost> {
  const app = express().use(compression()).use(`${base}/`, express.static(folder));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}/`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
