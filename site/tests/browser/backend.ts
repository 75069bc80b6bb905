import { expect } from '@playwright/test';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Params, Run, Sample } from '../../src/client/types';

export const MAX_QUEUED = 2;
export const RUN_TIMEOUT_MS = 90_000;

// Two cores make one slot on any machine, so one run is enough to make others wait.
const START_ON_TWO_CORES = `
import os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
os.execv(sys.executable, [sys.executable, "-P", "-m", "ringside", "start"])`;

const HELD_BUILD = join(import.meta.dirname, '../../../backend/tests/rig/held_build.py');

export interface Caller {
  id: string;
  cancel_token: string;
}

/** The real backend, as an installation of its own. */
export class Backend {
  /** Ends in a slash. */
  url = '';
  #process: ChildProcess | undefined;
  #port = '0';
  #callers: Caller[] = [];

  private constructor(
    readonly dataDir: string,
    private readonly settings: Record<string, string>,
  ) {}

  /**
   * The engine keeps an image for each data folder's path, so a random path would leave one behind
   * on every run of the tests.
   */
  static async create(name: string, settings: Record<string, string> = {}): Promise<Backend> {
    const dataDir = join(import.meta.dirname, '../../test-results', `data-${name}`);
    await rm(dataDir, { recursive: true, force: true });
    return new Backend(dataDir, settings);
  }

  /** Takes a free port the first time, and the same one after that. */
  async start(changed: Record<string, string> = {}): Promise<void> {
    await this.#launch([], 'stdout', changed);
    const health = await fetch(`${this.url}api/v1/health`);
    expect(health.ok, `The backend cannot run labs: ${await health.text()}`).toBe(true);
  }

  /** Starts it as set-up does, with a build whose output is what is written to the FIFO. */
  startBuilding(fifo: string): Promise<void> {
    return this.#launch([HELD_BUILD, fifo, 'python'], 'stderr', {});
  }

  async #launch(
    launcher: string[],
    urlOn: 'stdout' | 'stderr',
    changed: Record<string, string>,
  ): Promise<void> {
    const child = spawn('python', [...launcher, '-c', START_ON_TWO_CORES], {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: {
        ...process.env,
        RINGSIDE_HOST: '127.0.0.1',
        RINGSIDE_PORT: this.#port,
        RINGSIDE_DATA_DIR: this.dataDir,
        RINGSIDE_MAX_QUEUED: String(MAX_QUEUED),
        ...this.settings,
        ...changed,
      },
    });
    this.#process = child;
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    this.url = await new Promise((resolve, reject) => {
      const hint = 'Run these tests through `npm test` at the root of the repository.';
      child.on('error', (cause) => reject(new Error(hint, { cause })));
      child.on('close', () => reject(new Error(`The backend did not start. ${hint}\n${log}`)));
      createInterface(child[urlOn]).on('line', (line) => {
        const [url] = /http:\/\/\S+\//.exec(line) ?? [];
        if (url) resolve(url);
      });
    });
    this.#port = new URL(this.url).port;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const child = this.#process;
    if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, 'exit');
  }

  async remove(): Promise<void> {
    await this.stop();
    await rm(this.dataDir, { recursive: true, force: true });
  }

  async #json<T>(path: string, body?: object): Promise<T> {
    const headers = { 'Content-Type': 'application/json' };
    const init = body && { method: 'POST', headers, body: JSON.stringify(body) };
    const response = await fetch(`${this.url}api/v1${path}`, init);
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return JSON.parse(text) as T;
  }

  run(id: string): Promise<Run> {
    return this.#json(`/runs/${id}`);
  }

  async submit(lab: string, params: Params, fresh = true): Promise<Caller> {
    const caller = await this.#json<Caller>('/runs', { lab, params, fresh });
    this.remember(caller);
    return caller;
  }

  /** Holds the slot with a long, light run until it is cancelled. */
  async occupy(): Promise<Caller> {
    const params = { conns: 1, duration_s: 30, mode: 'open', rate_per_s: 1000 };
    const caller = await this.submit('three-servers', params);
    await expect.poll(async () => (await this.run(caller.id)).status).toBe('running');
    return caller;
  }

  cancel({ id, cancel_token }: Caller): Promise<Run> {
    return this.#json(`/runs/${id}/cancel`, { cancel_token });
  }

  remember(caller: Caller): void {
    this.#callers.push(caller);
  }

  /** Frees the slot for the next test, whatever this one left behind. */
  async cancelAll(): Promise<void> {
    for (const caller of this.#callers.splice(0).reverse()) {
      // A run of another installation is unknown here, and ended with its own backend.
      const response = await fetch(`${this.url}api/v1/runs/${caller.id}`);
      if (response.ok && !((await response.json()) as Run).ended_at) await this.cancel(caller);
    }
  }

  /** Waits for the run's end. Reads the stream without the site's parser, to be a check on it. */
  async samples(id: string): Promise<Sample[]> {
    const stream = await (await fetch(`${this.url}api/v1/runs/${id}/events`)).text();
    return stream
      .split('\n\n')
      .filter((event) => /^event: sample$/m.test(event))
      .map((event) => JSON.parse(/^data: (.*)$/m.exec(event)?.[1] ?? '') as Sample);
  }

  async finish(lab: string, params: Params): Promise<Run> {
    const { id } = await this.submit(lab, params);
    await this.samples(id);
    const run = await this.run(id);
    expect(run.status, run.error?.message).toBe('succeeded');
    return run;
  }
}
