import { h } from 'preact';
import type { Api } from '../client/api';
import { connect } from '../client/connection';
import { hasBeenHere } from '../client/credentials';
import type { Manifest } from '../client/types';
import { isRunId } from '../client/urls';
import { INITIAL_WATCH } from '../lab/watcher';
import { watchRun } from '../lab/watching';
import { RunPage, type Watched } from '../widget/RunPage';
import { dataOf, renderKeepingFocus } from './helpers';

/** `<run-viewer>`: watches the one or two runs that the page's address names, or lists them all. */
class RunViewer extends HTMLElement {
  #stops: (() => void)[] = [];

  connectedCallback(): void {
    const manifests = dataOf<Manifest[]>(this, 'manifests');
    const query = new URLSearchParams(location.search);
    const ids = query.get('id') ? [query.get('id'), query.get('vs')] : [];
    const watches: Watched[] = ids
      .filter((id): id is string => Boolean(id))
      .map((id) => ({
        ...INITIAL_WATCH,
        id,
        lost: isRunId(id) ? null : 'That is not a run’s id.',
      }));
    const { backend } = this.dataset;
    const { api } = connect(backend);
    const list: Api['mine'] = async (page) => {
      // A backend on another origin does not hear of a stranger, and a static host has no list.
      const none = { runs: [], next: null };
      if (!hasBeenHere() && (backend || !(await api.labs().catch(() => null)))) return none;
      return api.mine(page);
    };
    const show = () => renderKeepingFocus(h(RunPage, { watches, manifests, list }), this);
    show();

    this.#stops = watches.flatMap(({ id, lost }, index) => {
      if (lost !== null) return [];
      return watchRun(api, id, (watch) => {
        watches[index] = { ...watch, id };
        show();
      });
    });
  }

  disconnectedCallback(): void {
    for (const stop of this.#stops) stop();
  }
}

customElements.define('run-viewer', RunViewer);
