// The routes that take the instructor's secret. A few take an assistant's token too.
import type { Connection } from '../client/connection';
import { bearer, currentRole, isToken } from '../client/credentials';
import { ApiError } from '../client/http';
import type {
  AssistantList,
  ClassInfo,
  CourseState,
  GradesFile,
  Grid,
  ImportedRoster,
  MarkRequest,
  NewAssistant,
  PersonalLink,
  Queue,
  Removed,
  Students,
  Submissions,
  Tally,
} from '../client/types';

export type InstructorApi = ReturnType<typeof instructorApi>;

/** Reads the secret from the link that `ringside instructor` prints, or from itself. */
export function secretFrom(text: string): string {
  return (/#secret=([^&]*)/.exec(text)?.[1] ?? text).trim();
}

/** Resolves to whether the backend knows the secret. A wrong one replaces nothing. */
export async function signIn({ http, session }: Connection, secret: string): Promise<boolean> {
  if (!isToken(secret)) return false;
  const info = await http.json<ClassInfo>('/class', { bearer: secret });
  const role = info.you?.role;
  if (role !== 'instructor' && role !== 'assistant') return false;
  session.signIn(role, secret, info);
  // An instructor who opens an assistant's link stays the instructor.
  if (currentRole() !== role) await session.refresh();
  return true;
}

export function instructorApi({ http, session }: Connection) {
  async function signOutIfExpired(error: unknown): Promise<never> {
    if (error instanceof ApiError && error.code === 'instructor_only') await session.refresh();
    throw error;
  }
  const call = (path: string, body?: object) =>
    http.call(path, { body, bearer: bearer() }).catch(signOutIfExpired);
  const json = <T>(path: string, body?: object) =>
    http.json<T>(path, { body, bearer: bearer() }).catch(signOutIfExpired);

  return {
    queue: () => json<Queue>('/class/queue'),
    pause: (paused: boolean) => call('/class/pause', { paused }),
    cancel: (id: string) => call(`/runs/${id}/cancel`, {}),
    move: (id: string, front: boolean) => call(`/class/runs/${id}/move`, { front }),
    students: async () => (await json<Students>('/class/students')).students,
    remove: (id: number) => json<Removed>('/class/students/remove', { ids: [id] }),
    /** For each question's id, the count of each choice up to the highest that was made. */
    predictions: async () => (await json<Tally>('/class/predictions')).questions,
    resetPredictions: (question: string) => call('/class/predictions/reset', { question }),
    reveal: (question: string) => call('/class/predictions/reveal', { question }),
    file: async (name: `${string}.csv`) => (await call(`/class/${name}`)).blob(),
    course: () => json<CourseState>('/class/course'),
    importRoster: (file: string) => json<ImportedRoster>('/class/roster', { file }),
    link: async (student: number, replace: boolean) =>
      (await json<PersonalLink>('/class/students/link', { student, replace })).link,
    merge: (keep: number, drop: number) => call('/class/students/merge', { keep, drop }),
    assistants: async () => (await json<AssistantList>('/class/assistants')).assistants,
    addAssistant: (name: string) => json<NewAssistant>('/class/assistants', { name }),
    revoke: (id: number) => call('/class/assistants/revoke', { id }),
    grid: () => json<Grid>('/class/grid'),
    submissions: async (place: { assignment: string; task: string }) =>
      (await json<Submissions>(`/class/submissions?${new URLSearchParams(place)}`)).submissions,
    mark: (mark: MarkRequest) => call('/class/marks', mark),
    grades: () => json<GradesFile>('/class/grades'),
  };
}
