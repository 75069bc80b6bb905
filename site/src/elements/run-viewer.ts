import { h } from 'preact';
import { connect } from '../client/connection';
import type { Manifest } from '../client/types';
import { isRunId } from '../client/urls';
import { INITIAL_WATCH, Watcher } from '../lab/watcher';
import { RunPage, type Watched } from '../widget/RunPage';
import { dataOf, renderKeepingFocus } from './helpers';

/** `<run-viewer>`: watches the one or two runs that the page's address names. */
class RunViewer extends HTMLElement {
  #watchers: Watcher[] = [];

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
    const show = () => renderKeepingFocus(h(RunPage, { watches, manifests }), this);
    show();

    this.#watchers = watches.flatMap(({ id, lost }, index) => {
      if (lost !== null) return [];
      return new Watcher(connect(this.dataset.backend).api, id, (watch) => {
        watches[index] = { ...watch, id };
        show();
      });
    });
    for (const watcher of this.#watchers) void watcher.follow();
  }

  disconnectedCallback(): void {
    for (const watcher of this.#watchers) watcher.stop();
  }
}

customElements.define('run-viewer', RunViewer);
