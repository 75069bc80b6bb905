// The routes of a student's own page.
import type { Connection } from '../client/connection';
import { loadCredential } from '../client/credentials';
import { ApiError } from '../client/http';
import type { Draft, MyCourse, PersonalLink, Receipt } from '../client/types';

export type StudentApi = ReturnType<typeof studentApi>;

export function studentApi({ http, session }: Connection) {
  // Fixed here, so that this page's text can never be saved as another student's.
  const bearer = loadCredential('student');
  async function signOutIfExpired(error: unknown): Promise<never> {
    if (error instanceof ApiError && error.status === 401) await session.refresh();
    throw error;
  }
  const json = <T>(path: string, body?: object) =>
    http.json<T>(path, { body, bearer }).catch(signOutIfExpired);
  const post = (path: string, body: object) =>
    http.call(path, { body, bearer }).catch(signOutIfExpired);
  return {
    course: () => json<MyCourse>('/me/course'),
    saveDraft: (assignment: string, task: string, draft: Draft) =>
      json<Draft>(`/me/assignments/${assignment}/draft`, { task, ...draft }),
    handIn: (assignment: string, versions: Record<string, number>) =>
      json<Receipt>(`/me/assignments/${assignment}/hand-in`, { versions }),
    vote: (question: string, choice: number) => post('/class/predictions', { question, choice }),
    seeAnswer: (question: string) => post('/me/predictions/seen', { question }),
    link: async () => (await json<PersonalLink>('/me/link', {})).link,
  };
}
