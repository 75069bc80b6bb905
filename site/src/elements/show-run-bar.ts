import { h, render } from 'preact';
import { connect } from '../client/connection';
import { Following } from '../lab/following';
import { RunBar } from '../widget/RunBar';

const started = new WeakSet<HTMLElement>();

function runsOnPage(): Set<string> {
  const views = document.querySelectorAll<HTMLElement>('[data-run-id]');
  return new Set([...views].flatMap(({ dataset }) => dataset.runId ?? []));
}

/** Shows the bar that `<run-bar>` stands for, for as long as the page lives. */
export function showRunBar(root: HTMLElement): void {
  if (started.has(root)) return;
  started.add(root);
  // Inside the page's main pane, no z-index would lift it above the table of contents.
  const corner = document.body.appendChild(document.createElement('div'));
  const following: Following = new Following(connect(root.dataset.backend).api, (runs) => {
    render(h(RunBar, { runs, shown: runsOnPage(), actions: following }), corner);
  });
  // A page that was frozen by Back, or hidden while its reader used another device, has missed news.
  document.addEventListener('visibilitychange', () => document.hidden || void following.refresh());
  void following.refresh();
}
