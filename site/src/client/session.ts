import { bearer, currentRole, loadCredential, saveCredential } from './credentials';
import type { Http } from './http';
import { noteCourse } from './known-course';
import type { ClassInfo, Role } from './types';

export interface SessionState {
  /** Null until the backend has first answered. */
  info: ClassInfo | null;
  /** The role whose credential the backend rejected, and this browser has therefore deleted. */
  expired: Role | null;
}

export const UNKNOWN_SESSION: SessionState = { info: null, expired: null };

/**
 * Who this browser is to the backend: a student, the instructor or nobody. A page has one session,
 * which forgets a credential as soon as the backend stops accepting it.
 */
export class Session {
  state = UNKNOWN_SESSION;
  readonly #listeners = new Set<(state: SessionState) => void>();
  #loading: Promise<ClassInfo> | undefined;

  constructor(private readonly http: Http) {}

  /** Tells one student's unsent work from another's, in one browser. Empty for anyone else. */
  get who(): string {
    const { you } = this.state.info ?? {};
    const name = you?.role === 'student' ? you.name : null;
    return loadCredential('student')?.slice(0, 8) ?? name ?? '';
  }

  /** Returns a function that unsubscribes. */
  subscribe(listener: (state: SessionState) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Fetches the class, unless it is loaded or loading. */
  async load(): Promise<ClassInfo> {
    return (
      this.state.info ??
      (this.#loading ??= this.refresh().finally(() => (this.#loading = undefined)))
    );
  }

  async refresh(): Promise<ClassInfo> {
    const [role, sent] = [currentRole(), bearer()];
    const info = await this.http.json<ClassInfo>('/class', { bearer: sent });
    // The reader joined or left meanwhile, so this answer is about somebody else.
    if (sent !== bearer()) return this.refresh();
    if (role && info.you?.role !== role) {
      saveCredential(role, null);
      this.state = { ...this.state, expired: role };
      if (currentRole()) return this.refresh();
    }
    noteCourse({ inClass: info.mode !== 'open' || info.you?.role === 'student' });
    this.#set({ ...this.state, info });
    return info;
  }

  /** Saves a credential that the backend has just accepted. */
  signIn(role: Role, secret: string, info: ClassInfo): void {
    saveCredential(role, secret);
    this.#set({ info, expired: null });
  }

  signOut(role: Role): void {
    saveCredential(role, null);
    const { info } = this.state;
    this.#set({ info: info && { ...info, you: null }, expired: null });
    // A token or a proxy may still name this reader. If nothing answers, the next run asks again.
    this.refresh().catch(() => undefined);
  }

  #set(state: SessionState): void {
    this.state = state;
    for (const listener of this.#listeners) listener(state);
  }
}
