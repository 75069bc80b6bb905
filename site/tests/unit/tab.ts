// A browser tab with one lab in it: the real controller and client, with no DOM.
import { vi } from 'vitest';
import { createApi } from '../../src/client/api';
import { createHttp } from '../../src/client/http';
import { Session } from '../../src/client/session';
import type { Manifest } from '../../src/client/types';
import { announceLab } from '../../src/lab/announce';
import { LabController } from '../../src/lab/controller';
import { initialLabState } from '../../src/lab/lab-state';
import { savedRunStore } from '../../src/lab/saved-run';
import type { FakeBackend } from './fake-backend';
import { aRun } from './runs';

export const CONNS = {
  type: 'int',
  label: 'Conns',
  help: '',
  default: 8,
  min: 1,
  max: 100,
} as const;

export const MANIFEST: Manifest = {
  id: 'a-lab',
  title: 'A lab',
  summary: '',
  params: { conns: CONNS },
  presets: [{ id: 'many', title: 'Many', description: '', params: { conns: 100 } }],
  columns: aRun().columns,
  chart: null,
  estimates: { memory_bytes: [[1]], seconds: [[1]] },
  claims: [],
};

/** Enough of the Web Storage API for the site. */
export function aStorage(): Pick<Storage, 'getItem' | 'setItem' | 'removeItem'> {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** Lets five seconds pass on the fake clock: longer than any poll, retry or throttle. */
export const settle = () => vi.advanceTimersByTimeAsync(5000);

export class Tab {
  static #open: Tab[] = [];
  state = initialLabState(MANIFEST, 'default');
  readonly #http = createHttp();
  readonly api = createApi(this.#http);
  readonly session = new Session(this.#http);
  readonly controller = new LabController(
    MANIFEST,
    this.api,
    this.session,
    savedRunStore('a-lab'),
    (state) => (this.state = state),
    'default',
  );

  /** Loads the page as `<lab-runner>` does. */
  static async open(query = ''): Promise<Tab> {
    const tab = new Tab();
    Tab.#open.push(tab);
    tab.controller.open();
    tab.controller.fill(new URLSearchParams(query));
    void tab.controller.checkAvailability();
    await settle();
    return tab;
  }

  static closeAll(): void {
    for (const tab of Tab.#open.splice(0)) tab.controller.close();
  }

  get run() {
    return this.state.watch.state?.run;
  }

  get sampleTimes() {
    return this.state.watch.state?.samples.map(({ t_s }) => t_s);
  }

  /** What a screen reader is told. */
  get announcement(): string {
    return announceLab(this.state);
  }

  async click(action: 'start' | 'startOwn' | 'cancel' = 'start'): Promise<void> {
    void this.controller[action]();
    await settle();
  }

  reload(): Promise<Tab> {
    this.controller.close();
    return Tab.open();
  }
}

/** A browser with empty storage and a fake clock, which reaches only this backend. */
export function openBrowser(backend: FakeBackend): void {
  vi.useFakeTimers();
  vi.stubGlobal('fetch', backend.fetch);
  vi.stubGlobal('localStorage', aStorage());
  vi.stubGlobal('sessionStorage', aStorage());
}

export function closeBrowser(): void {
  Tab.closeAll();
  vi.useRealTimers();
  vi.unstubAllGlobals();
}
