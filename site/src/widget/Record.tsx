import { useState } from 'preact/hooks';
import { FORMATS, repeatCommand } from '../lab/exports';
import { formatFact } from '../lab/format';
import type { Run } from '../lab/types';
import { isWebUrl, runPath } from '../lab/urls';
import { Section } from './parts';

/** Long enough for any browser to have begun the download. */
const DOWNLOAD_GRACE_MS = 60_000;

function download(run: Run, { extension, mime, write }: (typeof FORMATS)[number]): void {
  const text = write(run, new URL(runPath(run.id), location.href).href);
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: `${mime};charset=utf-8` }));
  link.download = `${run.lab}-${run.id}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_GRACE_MS);
}

/** What it takes to check a run: the command, the exports and the machine. */
export function Record({ run }: { run: Run }) {
  const [copied, setCopied] = useState('');
  const command = repeatCommand(run);
  const facts = Object.entries(run.environment);

  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      setCopied('Copied.');
    } catch {
      setCopied('The browser would not copy it. Select the command instead.');
    }
  }

  return (
    <Section title="Repeat and keep">
      <code class="rs-command">
        {command.split(/ (?=--set )/).map((part, index) => (
          <>
            {index > 0 && ' '}
            <span class="rs-word">{part}</span>
          </>
        ))}
      </code>
      <p class="rs-muted">
        In a clone, write <code>npm run -s ringside --</code> for <code>ringside</code>.
      </p>
      <div class="rs-actions">
        <button type="button" class="rs-button rs-small" onClick={copy}>
          Copy command
        </button>
        {run.status === 'succeeded' &&
          FORMATS.map((format) => (
            <button type="button" class="rs-button rs-small" onClick={() => download(run, format)}>
              Export {format.label}
            </button>
          ))}
        {run.links.map(({ title, url }) =>
          isWebUrl(url) ? <a href={url}>{title}</a> : <span>{`${title}: ${url}`}</span>,
        )}
        <span class="rs-muted" aria-live="polite">
          {copied}
        </span>
      </div>
      {facts.length > 0 && (
        <details>
          <summary>Environment</summary>
          <dl class="rs-facts rs-environment">
            {facts.map(([name, value]) => (
              <div>
                <dt>{name}</dt>
                <dd>{formatFact(value)}</dd>
              </div>
            ))}
          </dl>
        </details>
      )}
    </Section>
  );
}
