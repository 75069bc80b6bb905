import { takeFromAddress } from '../client/credentials';

/** `<owner-key>`: takes the key from the link that `npm start` prints, and says what came of it. */
class OwnerKey extends HTMLElement {
  connectedCallback(): void {
    const take = async () => {
      const secret = takeFromAddress('secret');
      if (secret === null) return;
      const { showKey } = await import('../exercise/show-key');
      await showKey(this, secret, this.dataset.backend);
    };
    addEventListener('hashchange', take);
    void take();
  }
}

customElements.define('owner-key', OwnerKey);
