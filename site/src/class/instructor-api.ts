// The routes that take the instructor's secret.
import type { Connection } from '../client/connection';
import { loadCredential } from '../client/credentials';
import { ApiError } from '../client/http';
import type { ClassInfo, Queue, Removed, Students, Tally } from '../client/types';

export type InstructorApi = ReturnType<typeof instructorApi>;

/** Reads the secret from the link that `ringside instructor` prints, or from itself. */
export function secretFrom(text: string): string {
  return (/#secret=([^&]*)/.exec(text)?.[1] ?? text).trim();
}

/** Resolves to whether the backend knows the secret. A wrong one replaces nothing. */
export async function signIn({ http, session }: Connection, secret: string): Promise<boolean> {
  // A header can hold nothing else.
  if (!/^[!-~]{1,256}$/.test(secret)) return false;
  const info = await http.json<ClassInfo>('/class', { bearer: secret });
  if (info.you?.role !== 'instructor') return false;
  session.signIn('instructor', secret, info);
  return true;
}

export function instructorApi({ http, session }: Connection) {
  async function signOutIfExpired(error: unknown): Promise<never> {
    if (error instanceof ApiError && error.code === 'instructor_only') await session.refresh();
    throw error;
  }
  const call = (path: string, body?: object) =>
    http.call(path, { body, bearer: loadCredential('instructor') }).catch(signOutIfExpired);
  const get = <T>(path: string) =>
    http.json<T>(path, { bearer: loadCredential('instructor') }).catch(signOutIfExpired);

  return {
    queue: () => get<Queue>('/class/queue'),
    pause: (paused: boolean) => call('/class/pause', { paused }),
    cancel: (id: string) => call(`/runs/${id}/cancel`, {}),
    move: (id: string, front: boolean) => call(`/class/runs/${id}/move`, { front }),
    students: async () => (await get<Students>('/class/students')).students,
    remove: async (id: number) =>
      (await (await call('/class/students/remove', { ids: [id] })).json()) as Removed,
    /** For each question's id, the count of each choice up to the highest that was made. */
    predictions: async () => (await get<Tally>('/class/predictions')).questions,
    resetPredictions: (question: string) => call('/class/predictions/reset', { question }),
    reveal: (question: string) => call('/class/predictions/reveal', { question }),
    exportCsv: async () => (await call('/class/export.csv')).blob(),
  };
}
