// A student's votes on one page, kept in step with the backend. No DOM here.
import type { Connection } from '../client/connection';
import { loadCredential } from '../client/credentials';
import { ApiError } from '../client/http';
import type { Vote, Votes as Stored } from '../client/types';
import { changeUnsentVote, unsentVote } from '../client/unsent-votes';
import { describeFailure } from '../lab/failure';

export const NO_VOTE: Vote = { choice: null, seen: false };

export class Votes {
  /** Null until the backend has first answered, and for a reader who is no student. */
  stored: Stored['questions'] | null = null;
  failure: string | null = null;
  readonly #listeners = new Map<() => void, string>();
  #last = Promise.resolve();
  #isQueued = false;

  constructor(private readonly connection: Connection) {}

  /** Calls the listener after each sync, which from now on sends this question's vote. */
  watch(question: string, listener: () => void): void {
    this.#listeners.set(listener, question);
  }

  /** Sends what is unsent, then reads the result. One at a time, so that their order holds. */
  sync(): Promise<void> {
    if (this.#isQueued) return this.#last;
    this.#isQueued = true;
    return (this.#last = this.#last.then(async () => {
      this.#isQueued = false;
      this.failure = await this.#exchange().then(() => null, describeFailure);
      for (const listener of this.#listeners.keys()) listener();
    }));
  }

  async #exchange(): Promise<void> {
    const { http, session } = this.connection;
    if ((await session.load()).you?.role !== 'student') {
      this.stored = null;
      return;
    }
    try {
      for (const question of new Set(this.#listeners.values())) await this.#send(question);
      const bearer = loadCredential('student');
      this.stored = (await http.json<Stored>('/me/predictions', { bearer })).questions;
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) await session.refresh();
      throw error;
    }
  }

  async #send(question: string): Promise<void> {
    const post = (path: string, body: object) =>
      this.connection.http.call(path, { body, bearer: loadCredential('student') });
    const { choice, seen } = unsentVote(question);
    if (choice !== undefined) {
      await post('/class/predictions', { question, choice }).catch((error: unknown) => {
        // It was seen in another tab, or on the projector. What is read next shows that.
        if (!(error instanceof ApiError && error.code === 'answer_seen')) throw error;
      });
      // The reader may have chosen again meanwhile.
      if (unsentVote(question).choice !== choice) return this.#send(question);
      changeUnsentVote(question, { choice: undefined });
    }
    if (seen) {
      await post('/me/predictions/seen', { question });
      changeUnsentVote(question, { seen: undefined });
    }
  }
}
