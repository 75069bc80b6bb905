import type { ComponentChildren } from 'preact';
import type { Comparison } from '../client/types';
import { VERDICT_WORDS } from '../lab/format';

const PALETTE_SIZE = 13;

/** The CSS variable that colours a row. `names` is the run's rows by first appearance. */
export function colourVariable(names: readonly string[], name: string): string {
  return `--rs-series-${(Math.max(0, names.indexOf(name)) % PALETTE_SIZE) + 1}`;
}

export function RowName(props: { names: readonly string[]; name: string; dashed?: boolean }) {
  const { names, name, dashed } = props;
  return (
    <span class="rs-row-name">
      <span
        class="rs-swatch"
        data-dashed={dashed || undefined}
        style={{ background: `var(${colourVariable(names, name)})` }}
      />
      {name}
    </span>
  );
}

const WORDS = { ...VERDICT_WORDS, not_tested: 'not tested', generator_bound: 'generator’s limit' };

export function Verdict({ verdict }: { verdict: keyof typeof WORDS | Comparison['finding'] }) {
  return (
    <span class="rs-verdict" data-verdict={verdict}>
      {verdict in WORDS ? WORDS[verdict as keyof typeof WORDS] : verdict}
    </span>
  );
}

/** A table that scrolls sideways by itself, also by keyboard, so that the page never has to. */
export function Table(props: { label: string; class?: string; children: ComponentChildren }) {
  return (
    <div class="rs-scroll" role="group" aria-label={props.label} tabIndex={0}>
      <table class={`rs-table ${props.class ?? ''}`} aria-label={props.label}>
        {props.children}
      </table>
    </div>
  );
}

interface FoldProps {
  title: string;
  /** A few words on what is inside, for a reader who does not open it. */
  detail?: string;
  class?: string;
  open?: boolean;
  children: ComponentChildren;
}

export function Fold({ title, detail, children, ...rest }: FoldProps) {
  return (
    <details {...rest}>
      <summary>{detail ? `${title}: ${detail}` : title}</summary>
      <div class="rs-section">{children}</div>
    </details>
  );
}

/** Names as a program spells them, with their values, folded away. */
export function Facts({ title, facts }: { title: string; facts: [string, string][] }) {
  if (facts.length === 0) return null;
  return (
    <details class="print:hidden">
      <summary>{title}</summary>
      <dl class="rs-facts rs-environment">
        {facts.map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

export function Section(props: { title: string; lead?: string; children: ComponentChildren }) {
  return (
    <div class="rs-section">
      <div>
        <h3>{props.title}</h3>
        {props.lead && <p class="rs-muted rs-lead">{props.lead}</p>}
      </div>
      {props.children}
    </div>
  );
}
