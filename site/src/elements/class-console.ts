import { h } from 'preact';
import { ClassPage, type LoadState } from '../class/ClassPage';
import { signIn } from '../class/instructor-api';
import type { Question } from '../class/question';
import { connect } from '../client/connection';
import { takeFromAddress } from '../client/credentials';
import { ApiError, UnreachableError } from '../client/http';
import type { Manifest } from '../client/types';
import { asOffered } from '../lab/offer';
import { dataOf, renderKeepingFocus } from './helpers';

const RETRY_MS = 5000;

/** `<class-console>`: the instructor's page. It retries until the backend answers. */
class ClassConsole extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    let secret = takeFromAddress('secret');
    const connection = connect(this.dataset.backend);
    const { api, session } = connection;
    const built = dataOf<Manifest[]>(this, 'manifests');
    const questions = dataOf<Question[]>(this, 'questions');
    let loadState: LoadState = { kind: 'loading' };
    let retry: ReturnType<typeof setTimeout> | undefined;

    const show = () => {
      const sessionState = session.state;
      renderKeepingFocus(
        h(ClassPage, { connection, sessionState, loadState, built, questions }),
        this,
      );
    };

    async function load(): Promise<void> {
      clearTimeout(retry);
      try {
        // A static host answers this request, and would log an error at any other.
        const offered = (await api.labs()).flatMap((lab) =>
          built.filter(({ id }) => id === lab.id).map((manifest) => asOffered(manifest, lab)),
        );
        const wrongLink = secret !== null && !(await signIn(connection, secret));
        secret = null;
        await session.load();
        loadState = { kind: 'loaded', offered, wrongLink };
      } catch (error) {
        if (error instanceof ApiError) loadState = { kind: 'refused', message: error.message };
        else if (error instanceof UnreachableError)
          loadState = { kind: 'no_backend', advice: error.advice };
        else throw error;
        retry = setTimeout(load, RETRY_MS);
      }
      show();
    }

    // Opening the link where this page is already open loads nothing.
    const onHash = () => {
      const pasted = takeFromAddress('secret');
      if (pasted === null) return;
      secret = pasted;
      void load();
    };
    addEventListener('hashchange', onHash);
    const unsubscribe = session.subscribe(show);
    this.#stop = () => {
      removeEventListener('hashchange', onHash);
      unsubscribe();
      clearTimeout(retry);
    };
    show();
    void load();
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('class-console', ClassConsole);
