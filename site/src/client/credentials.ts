// A student's token and the instructor's secret, kept for every tab of this browser.
import type { Role } from './types';
import { storageKey } from './urls';

/** A fallback for this page, where the browser refuses storage. */
const unsaved = new Map<Role, string | null>();

const PREFIX = storageKey('credentials/');

export function loadCredential(role: Role): string | null {
  try {
    return unsaved.get(role) ?? localStorage.getItem(PREFIX + role);
  } catch {
    return null;
  }
}

export function saveCredential(role: Role, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(PREFIX + role);
    else localStorage.setItem(PREFIX + role, value);
    unsaved.delete(role);
  } catch {
    unsaved.set(role, value);
  }
}

/** The role that requests are sent as. The instructor's secret wins over a student's token. */
export function currentRole(): Role | undefined {
  return (['instructor', 'student'] as const).find(loadCredential);
}

export function bearer(): string | null {
  const role = currentRole();
  return role ? loadCredential(role) : null;
}

export function onCredentialsOfOtherTabs(listener: () => void): void {
  addEventListener('storage', ({ key }) => {
    if (key === null || key.startsWith(PREFIX)) listener();
  });
}
