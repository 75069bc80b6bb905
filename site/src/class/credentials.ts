// A student's token and the instructor's secret, kept for every tab of this browser.
import { storageKey } from '../lab/urls';
import type { Role } from './types';

/** Serves this page where the browser refuses storage. */
const unsaved = new Map<Role, string | null>();

const PREFIX = storageKey('credentials/');

export function credential(role: Role): string | null {
  try {
    return unsaved.get(role) ?? localStorage.getItem(PREFIX + role);
  } catch {
    return null;
  }
}

export function keepCredential(role: Role, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(PREFIX + role);
    else localStorage.setItem(PREFIX + role, value);
    unsaved.delete(role);
  } catch {
    unsaved.set(role, value);
  }
}

/** Whom this browser speaks for. The secret outranks a token. */
export function heldRole(): Role | undefined {
  return (['instructor', 'student'] as const).find(credential);
}

export function bearer(): string | null {
  const role = heldRole();
  return role ? credential(role) : null;
}

export function onCredentialsOfOtherTabs(listener: () => void): void {
  addEventListener('storage', ({ key }) => {
    if (key === null || key.startsWith(PREFIX)) listener();
  });
}
