import { hasBeenHere } from '../client/credentials';
import { hear } from '../client/tabs';

/** `<run-bar>`: the reader's live runs. Its code is fetched only once they may have one. */
class RunBarElement extends HTMLElement {
  connectedCallback(): void {
    const show = async () => {
      const { showRunBar } = await import('./show-run-bar');
      stopHearing();
      showRunBar(this);
    };
    // If the code does not arrive, the next run tries again.
    const stopHearing = hear('asked', () => void show().catch(() => undefined));
    if (hasBeenHere()) show().catch(() => undefined);
  }
}

customElements.define('run-bar', RunBarElement);
