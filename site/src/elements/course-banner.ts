import { connect } from '../client/connection';

/** `<course-banner>`: the course, on the front page of an installation that has one. */
class CourseBanner extends HTMLElement {
  connectedCallback(): void {
    // A static host has no course, and neither has a backend that is down.
    this.#show().catch(() => undefined);
  }

  async #show(): Promise<void> {
    const { api, session } = connect(this.dataset.backend);
    // A backend on another origin gets no request until the reader clicks.
    if (this.dataset.backend) return;
    await api.labs();
    const info = await session.load();
    if (info.mode === 'open' && !info.title) return;
    (await import('../course/Banner')).showBanner(this, info);
  }
}

customElements.define('course-banner', CourseBanner);
