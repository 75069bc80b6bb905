import { h, hydrate } from 'preact';
import { onVerdicts, ownVerdict } from '../lab/verdicts';
import { ClaimVerdict, type ClaimVerdictProps } from '../widget/ClaimVerdict';
import { dataOf, renderKeepingFocus } from './helpers';

/** `<claim-verdict>`: replaces a claim's recorded verdict with that of the reader's own run. */
class ClaimVerdictElement extends HTMLElement {
  #connection: AbortController | undefined;

  connectedCallback(): void {
    const props = dataOf<ClaimVerdictProps>(this, 'props');
    if (!this.#connection) hydrate(h(ClaimVerdict, { ...props, own: null }), this);
    this.#connection = new AbortController();
    onVerdicts(() => {
      renderKeepingFocus(
        h(ClaimVerdict, { ...props, own: ownVerdict(props.lab, props.recorded) }),
        this,
      );
    }, this.#connection.signal);
  }

  disconnectedCallback(): void {
    this.#connection?.abort();
  }
}

customElements.define('claim-verdict', ClaimVerdictElement);
