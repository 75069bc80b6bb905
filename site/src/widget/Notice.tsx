import type { ComponentChildren } from 'preact';
import type { Progress, RunError, Warning } from '../client/types';
import { runPath, setupPath } from '../client/urls';
import { NOT_READY, PROBLEM_TITLES, WILL_START } from '../lab/announce';
import { errorTitle, withRetry } from '../lab/format';
import type { Problem } from '../lab/problem';

interface NoticeProps {
  tone: 'info' | 'good' | 'warning' | 'error';
  title: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: NoticeProps) {
  return (
    <div class={`rs-notice rs-${tone}`}>
      <p class="rs-notice-title">{title}</p>
      {children}
    </div>
  );
}

export function HowToStart() {
  return (
    <p class="rs-how-to-start">
      Runs need the Ringside backend. <a href={setupPath()}>Start it</a> on a Linux machine with{' '}
      <code>npm start</code>, and open the address that it prints.
    </p>
  );
}

/** Says that no backend answers. `advice` is given for one on another origin. */
export function NoBackend(props: {
  advice: string | null | undefined;
  children?: ComponentChildren;
}) {
  return (
    <Notice tone="warning" title={PROBLEM_TITLES.no_backend}>
      {props.children && <p>{props.children}</p>}
      {props.advice ? <p>{props.advice}</p> : <HowToStart />}
    </Notice>
  );
}

export function ProblemNotice({
  problem,
  children,
}: {
  problem: Problem;
  children?: ComponentChildren;
}) {
  const { kind, message, retryAfterS, advice, runId } = problem;
  if (kind === 'no_backend') return <NoBackend advice={advice} />;
  const tone = kind === 'refused' || kind === 'cancel_failed' ? 'error' : 'warning';
  return (
    <Notice tone={tone} title={PROBLEM_TITLES[kind]}>
      <p>{withRetry(message, retryAfterS)}</p>
      {kind === 'cancel_failed' && <p>It may still be going. Try again.</p>}
      {runId && (
        <p>
          <a href={runPath(runId)}>See the run that is in the way</a>
        </p>
      )}
      {children}
    </Notice>
  );
}

export function StartupNotice({ startup, clicked }: { startup: Progress; clicked: boolean }) {
  const { message, fraction } = startup;
  return (
    <Notice tone="info" title={NOT_READY}>
      <p>
        {clicked
          ? WILL_START
          : 'The first start compiles them, which takes a few minutes. Read on: this lab will go live by itself.'}
      </p>
      <progress aria-label={message} max={1} value={fraction ?? 0} />
      <p class="rs-muted">
        {message}
        {fraction === null ? '…' : `: ${Math.round(fraction * 100)}%`}
      </p>
    </Notice>
  );
}

const ADVICE: Record<RunError['kind'], ComponentChildren> = {
  unsupported_host: 'Nothing was measured. The same run will fail until the host changes.',
  lab_failed: 'A failed run has no table: partial numbers would not be comparable.',
  timeout: 'The host may be busy. Try again, or ask for a shorter or lighter run.',
  internal: 'Your parameters are not at fault. The backend’s log may say more.',
};

export function Failure({ error }: { error: RunError }) {
  const diagnostics = error.diagnostics.join('\n');
  return (
    <Notice tone="error" title={errorTitle(error)}>
      <p>{error.message}</p>
      {error.code !== 'interrupted' && <p>{ADVICE[error.kind]}</p>}
      {diagnostics && (
        <details>
          <summary>The lab’s last output</summary>
          <pre>{diagnostics}</pre>
        </details>
      )}
    </Notice>
  );
}

export function Warnings({ warnings }: { warnings: Warning[] }) {
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warning" title="Read these numbers with care">
      <ul>
        {warnings.map(({ message }) => (
          <li>{message}</li>
        ))}
      </ul>
    </Notice>
  );
}
