// Who this browser is to the backend, for everything on the page. No DOM here.
import type { Http } from '../lab/http';
import { bearer, heldRole, keepCredential } from './credentials';
import type { ClassInfo, Role } from './types';

export interface Standing {
  /** Null until the backend has first answered. */
  info: ClassInfo | null;
  /** Whose credential the backend no longer knew, and this browser has therefore forgotten. */
  lapsed: Role | null;
}

export const UNKNOWN: Standing = { info: null, lapsed: null };

export class Membership {
  standing = UNKNOWN;
  readonly #listeners = new Set<(standing: Standing) => void>();
  #asking: Promise<ClassInfo> | undefined;

  constructor(private readonly http: Http) {}

  /** Returns what stops it. */
  subscribe(listener: (standing: Standing) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Asks unless the answer is known, or on its way. */
  async know(): Promise<ClassInfo> {
    return (
      this.standing.info ??
      (this.#asking ??= this.refresh().finally(() => (this.#asking = undefined)))
    );
  }

  async refresh(): Promise<ClassInfo> {
    const [role, sent] = [heldRole(), bearer()];
    const info = await this.http.json<ClassInfo>('/class', { bearer: sent });
    // The reader joined or left meanwhile, so this answer is about somebody else.
    if (sent !== bearer()) return this.refresh();
    if (role && info.you?.role !== role) {
      keepCredential(role, null);
      this.standing = { ...this.standing, lapsed: role };
      if (heldRole()) return this.refresh();
    }
    this.#set({ ...this.standing, info });
    return info;
  }

  /** Keeps a credential that the backend has just accepted. */
  enter(role: Role, secret: string, info: ClassInfo): void {
    keepCredential(role, secret);
    this.#set({ info, lapsed: null });
  }

  leave(role: Role): void {
    keepCredential(role, null);
    const { info } = this.standing;
    this.#set({ info: info && { ...info, you: null }, lapsed: null });
    // A token or a proxy may still name this reader. If nothing answers, the next run asks again.
    this.refresh().catch(() => undefined);
  }

  #set(standing: Standing): void {
    this.standing = standing;
    for (const listener of this.#listeners) listener(standing);
  }
}
