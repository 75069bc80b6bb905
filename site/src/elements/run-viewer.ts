import { h } from 'preact';
import { connect } from '../lab/connection';
import type { Manifest } from '../lab/types';
import { isRunId } from '../lab/urls';
import { NOTHING_YET, Watcher } from '../lab/watcher';
import { RunPage, type Watched } from '../widget/RunPage';
import { dataOf, paint } from './paint';

class RunViewer extends HTMLElement {
  #watchers: Watcher[] = [];

  connectedCallback(): void {
    const manifests = dataOf<Manifest[]>(this, 'manifests');
    const query = new URLSearchParams(location.search);
    const ids = query.get('id') ? [query.get('id'), query.get('vs')] : [];
    const watches: Watched[] = ids
      .filter((id): id is string => Boolean(id))
      .map((id) => ({ ...NOTHING_YET, id, lost: isRunId(id) ? null : 'That is not a run’s id.' }));
    const show = () => paint(h(RunPage, { watches, manifests }), this);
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
