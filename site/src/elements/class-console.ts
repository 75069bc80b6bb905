import { h } from 'preact';
import { ClassPage, type Arrival } from '../class/ClassPage';
import { secretFrom, signIn } from '../class/instructor-api';
import type { Question } from '../class/types';
import { connect } from '../lab/connection';
import { Refusal, Unreachable } from '../lab/http';
import { asOffered } from '../lab/offer';
import type { Manifest } from '../lab/types';
import { dataOf, paint } from './paint';

const RETRY_MS = 5000;

/** Takes the secret out of the address bar, which may be on a projector. */
function takeSecret(): string | null {
  if (!location.hash.startsWith('#secret=')) return null;
  const secret = secretFrom(location.hash);
  history.replaceState(null, '', location.pathname + location.search);
  return secret;
}

class ClassConsole extends HTMLElement {
  #stop: (() => void) | undefined;

  connectedCallback(): void {
    let secret = takeSecret();
    const connection = connect(this.dataset.backend);
    const { api, membership } = connection;
    const built = dataOf<Manifest[]>(this, 'manifests');
    const questions = dataOf<Question[]>(this, 'questions');
    let arrival: Arrival = { kind: 'asking' };
    let retry: ReturnType<typeof setTimeout> | undefined;

    const show = () => {
      const projector = new URLSearchParams(location.search).get('projector');
      const { standing } = membership;
      paint(h(ClassPage, { connection, standing, arrival, built, questions, projector }), this);
    };

    async function arrive(): Promise<void> {
      clearTimeout(retry);
      try {
        // A static host answers this request, and would log an error at any other.
        const offered = (await api.labs()).flatMap((lab) =>
          built.filter(({ id }) => id === lab.id).map((manifest) => asOffered(manifest, lab)),
        );
        const wrongLink = secret !== null && !(await signIn(connection, secret));
        secret = null;
        await membership.know();
        arrival = { kind: 'answered', offered, wrongLink };
      } catch (error) {
        if (error instanceof Refusal) arrival = { kind: 'refused', message: error.message };
        else if (error instanceof Unreachable)
          arrival = { kind: 'no_backend', advice: error.advice };
        else throw error;
        retry = setTimeout(arrive, RETRY_MS);
      }
      show();
    }

    // Opening the link where this page is already open loads nothing.
    const onHash = () => {
      const pasted = takeSecret();
      if (pasted === null) return;
      secret = pasted;
      void arrive();
    };
    addEventListener('hashchange', onHash);
    const unsubscribe = membership.subscribe(show);
    this.#stop = () => {
      removeEventListener('hashchange', onHash);
      unsubscribe();
      clearTimeout(retry);
    };
    show();
    void arrive();
  }

  disconnectedCallback(): void {
    this.#stop?.();
  }
}

customElements.define('class-console', ClassConsole);
