import { render } from 'preact';
import { Markdown } from '../class/Markdown';
import type { ClassInfo } from '../client/types';
import { myCoursePath } from '../client/urls';

export function showBanner(root: HTMLElement, { title, description, mode }: ClassInfo): void {
  render(
    <section class="rs-panel rs-section rs-banner" aria-label="The course">
      <h2>{title ?? 'This site serves a class'}</h2>
      <Markdown text={description} />
      {mode !== 'open' && (
        <p>
          <a class="rs-button rs-primary" href={myCoursePath()}>
            Your assignments and polls
          </a>
        </p>
      )}
    </section>,
    root,
  );
}
