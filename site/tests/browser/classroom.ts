// A real backend that holds a class, and the rest of that class.
import type { Locator } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Params, Queue, Run, Student } from '../../src/client/types';
import { Backend } from './backend';
import { expect, test as base } from './fixtures';

export const CLASS_CODE = 'ring-of-fire';

export class Classroom {
  constructor(private readonly backend: Backend) {}

  get secret(): string {
    return readFileSync(join(this.backend.dataDir, 'instructor-secret'), 'utf8').trim();
  }

  /** As the instructor, unless `bearer` is a student's. */
  async call<T>(path: string, body?: object, bearer = this.secret): Promise<T> {
    const response = await fetch(`${this.backend.url}api/v1${path}`, {
      headers: { 'Content-Type': 'application/json', Authorization: `Bearer ${bearer}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return JSON.parse(text || 'null') as T;
  }

  async enrol(name: string) {
    const { token } = await this.call<{ token: string }>('/class/join', { code: '', name });
    return {
      run: (lab: string, params: Params = {}) => this.call<Run>('/runs', { lab, params }, token),
      predict: (question: string, choice: number) =>
        this.call('/class/predictions', { question, choice }, token),
    };
  }

  async runs(): Promise<Queue['runs']> {
    return (await this.call<Queue>('/class/queue')).runs;
  }

  async votes(question: string): Promise<number[] | undefined> {
    const answer = await this.call<{ questions: Record<string, number[]> }>('/class/predictions');
    return answer.questions[question];
  }

  async line(): Promise<string[]> {
    return (await this.runs()).map(({ id }) => id);
  }

  async removeStudents(): Promise<void> {
    const { students } = await this.call<{ students: Student[] }>('/class/students');
    await this.call('/class/students/remove', { ids: students.map(({ id }) => id) });
  }
}

export async function fillJoinForm(scope: Locator, name: string, code = CLASS_CODE) {
  await scope.getByLabel('Class code').fill(code);
  await scope.getByLabel('Your name').fill(name);
  await scope.getByLabel('Your name').press('Enter');
}

export const test = base.extend<{ classroom: Classroom }>({
  backend: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      const backend = await Backend.create('class', {
        RINGSIDE_CLASS_CODE: CLASS_CODE,
        RINGSIDE_CONFIG: join(import.meta.dirname, 'course.toml'),
        RINGSIDE_MAX_QUEUED: '20',
      });
      try {
        await backend.start();
        await use(backend);
      } finally {
        await backend.remove();
      }
    },
    { scope: 'worker', timeout: 180_000 },
  ],

  // Paused, so that a student's run stays in the queue for as long as a test looks at it.
  classroom: async ({ backend, page }, use) => {
    const classroom = new Classroom(backend);
    page.on('dialog', (dialog) => dialog.accept());
    await classroom.call('/class/pause', { paused: true });
    await use(classroom);
    for (const { id } of (await classroom.runs()).reverse()) {
      await classroom.call(`/runs/${id}/cancel`, {});
    }
    await classroom.removeStudents();
  },
});
