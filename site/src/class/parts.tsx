import type { ComponentChildren } from 'preact';
import { formatNumber } from '../lab/format';
import { ignoreSecondClick } from '../widget/dom';

export function pluralize(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Plain text, in which `backticks` mark code. */
export function InlineCode({ text }: { text: string }) {
  return <>{text.split('`').map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}</>;
}

export function ErrorMessage({ children }: { children: string | null | undefined }) {
  if (!children) return null;
  return (
    <p class="rs-field-error" role="alert">
      {children}
    </p>
  );
}

interface CardProps {
  id?: string;
  title: string;
  lead?: ComponentChildren;
  /** Beside the title. */
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Card({ id, title, lead, action, children }: CardProps) {
  return (
    <section
      id={id}
      class="rs-panel rs-card"
      aria-label={title}
      tabIndex={-1}
      onClickCapture={ignoreSecondClick}
    >
      <div class="rs-card-head">
        <div>
          <h2>{title}</h2>
          {lead && <p class="rs-muted">{lead}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

/** For a button whose click removes it, so that the keyboard keeps its place. */
export function focusCard(button: Element): void {
  button.closest<HTMLElement>('.rs-card')?.focus({ preventScroll: true });
}
