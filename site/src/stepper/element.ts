import type { Lane } from './steps';

/** Long enough to read a step's sentence. */
const STEP_MS = 3500;

function find<T extends HTMLElement>(parent: Element, selector: string): T {
  const found = parent.querySelector<T>(selector);
  if (!found) throw new Error(`The ring stepper has no ${selector}.`);
  return found;
}

function paintLane(view: HTMLElement, { syscalls, doing, requests }: Lane): void {
  find(view, '[data-syscalls]').textContent = String(syscalls);
  find(view, '[data-unit]').textContent = syscalls === 1 ? ' syscall' : ' syscalls';
  const badge = find(view, '[data-doing]');
  badge.textContent = badge.dataset.doing = doing;
  for (const [connection, request] of Object.entries(requests)) {
    const token = find(view, `[data-connection="${connection}"]`);
    Object.assign(token.dataset, request);
    token.textContent = `${request.op} ${connection}`;
  }
}

class RingStepper extends HTMLElement {
  readonly #steps = JSON.parse(this.dataset.lanes ?? '[]') as Lane[][];
  readonly #last = this.#steps.length - 1;
  readonly #slider = find<HTMLInputElement>(this, 'input');
  readonly #back = find(this, '[name=back]');
  readonly #next = find(this, '[name=next]');
  readonly #play = find(this, '[name=play]');
  #index = 0;
  #timer: number | undefined;

  connectedCallback(): void {
    this.#back.onclick = () => this.#seek(this.#index - 1);
    this.#next.onclick = () => this.#seek(this.#index + 1);
    this.#slider.oninput = () => this.#seek(this.#slider.valueAsNumber - 1);
    this.#play.onclick = () => (this.#timer === undefined ? this.#start() : this.#pause());
    this.#show(0);
  }

  disconnectedCallback(): void {
    this.#pause();
  }

  #seek(index: number): void {
    this.#pause();
    if (index >= 0 && index <= this.#last) this.#go(index);
  }

  #start(): void {
    const tick = () => {
      this.#go(this.#index === this.#last ? 0 : this.#index + 1);
      if (this.#index === this.#last) this.#pause();
    };
    this.#play.textContent = 'Pause';
    this.#timer = window.setInterval(tick, STEP_MS);
    tick();
  }

  #pause(): void {
    window.clearInterval(this.#timer);
    this.#timer = undefined;
    this.#play.textContent = 'Play';
  }

  /** The boards are pictures, so a screen reader is told the step's sentence and its counts. */
  #go(index: number): void {
    this.#show(index);
    find(this, '[role=status]').textContent = find(this, '[aria-current]').textContent;
  }

  #show(index: number): void {
    this.#index = index;
    const position = `${index + 1} of ${this.#steps.length}`;
    this.#slider.valueAsNumber = index + 1;
    this.#slider.ariaValueText = find(this, '[data-position]').textContent = position;
    // A button that became `disabled` would drop the keyboard's focus.
    this.#back.ariaDisabled = String(index === 0);
    this.#next.ariaDisabled = String(index === this.#last);
    this.querySelectorAll('li').forEach((item, at) => {
      item.ariaCurrent = at === index ? 'step' : null;
    });
    this.querySelectorAll<HTMLElement>('[data-server]').forEach((view, at) => {
      const lane = this.#steps[index]?.[at];
      if (lane) paintLane(view, lane);
    });
  }
}

customElements.define('ring-stepper', RingStepper);
