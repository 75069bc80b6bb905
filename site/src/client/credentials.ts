// A student's token, the instructor's secret and the reader's key, kept for every tab of this browser.
import type { Role } from './types';
import { storageKey } from './urls';

type Kind = Role | 'reader';

const KEY_BYTES = 24;

/** A fallback for this page, where the browser refuses storage. */
const unsaved = new Map<Kind, string | null>();

const PREFIX = storageKey('credentials/');

export function loadCredential(role: Kind): string | null {
  try {
    return unsaved.get(role) ?? localStorage.getItem(PREFIX + role);
  } catch {
    return null;
  }
}

export function saveCredential(role: Kind, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(PREFIX + role);
    else localStorage.setItem(PREFIX + role, value);
    unsaved.delete(role);
  } catch {
    unsaved.set(role, value);
  }
}

/** The role that requests are sent as. The instructor's secret wins over any token. */
export function currentRole(): Role | undefined {
  return (['instructor', 'assistant', 'student'] as const).find(loadCredential);
}

export function bearer(): string | null {
  const role = currentRole();
  return role ? loadCredential(role) : null;
}

/** What makes this browser's runs its own. It is made for the first run, and not for reading. */
export function readerKey(): string {
  let key = loadCredential('reader');
  if (!key) {
    const bytes = [...crypto.getRandomValues(new Uint8Array(KEY_BYTES))];
    key = bytes.map((byte) => byte.toString(16).padStart(2, '0')).join('');
    saveCredential('reader', key);
  }
  return key;
}

/** Whether this browser may have runs. */
export function hasBeenHere(): boolean {
  return Boolean(loadCredential('reader') ?? loadCredential('student'));
}

export function onCredentialsOfOtherTabs(listener: () => void): void {
  addEventListener('storage', ({ key }) => {
    if (key === null || key.startsWith(PREFIX)) listener();
  });
}

/** Takes a link's secret out of the address bar, which may be on a projector. */
export function takeFromAddress(name: string): string | null {
  const value = new URLSearchParams(location.hash.slice(1)).get(name);
  if (value !== null) history.replaceState(null, '', location.pathname + location.search);
  return value?.trim() ?? null;
}

/** A header can hold nothing else. */
export function isToken(text: string): boolean {
  return /^[!-~]{1,256}$/.test(text);
}
