import { useState } from 'preact/hooks';
import type { Run } from '../client/types';
import { runPath } from '../client/urls';
import { FORMATS, repeatCommand } from '../lab/exports';
import { formatFact } from '../lab/format';
import { saveFile } from './dom';
import { Facts } from './parts';

function download(run: Run, { extension, mime, write }: (typeof FORMATS)[number]): void {
  const text = write(run, new URL(runPath(run.id), location.href).href);
  saveFile(
    `${run.lab}-${run.id}.${extension}`,
    new Blob([text], { type: `${mime};charset=utf-8` }),
  );
}

export function Command({ command }: { command: string }) {
  return (
    <>
      <code class="rs-command">
        {command.split(/ (?=--(?:set|vary) )/).map((part, index) => (
          <>
            {index > 0 && ' '}
            <span class="rs-word">{part}</span>
          </>
        ))}
      </code>
      <p class="rs-muted">
        In a clone, write <code>npm run -s ringside --</code> for <code>ringside</code>.
      </p>
    </>
  );
}

export function Environment({ environment }: Pick<Run, 'environment'>) {
  const facts = Object.entries(environment);
  return (
    <Facts title="Environment" facts={facts.map(([name, value]) => [name, formatFact(value)])} />
  );
}

/** What it takes to check a run: the command, the exports and the machine. */
export function RunRecord({ run }: { run: Run }) {
  const [copied, setCopied] = useState('');
  const command = repeatCommand(run);

  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      setCopied('Copied.');
    } catch {
      setCopied('The browser would not copy it. Select the command instead.');
    }
  }

  return (
    <>
      <Command command={command} />
      <div class="rs-actions print:hidden">
        <button type="button" class="rs-button rs-small" onClick={copy}>
          Copy command
        </button>
        {run.status === 'succeeded' &&
          FORMATS.map((format) => (
            <button type="button" class="rs-button rs-small" onClick={() => download(run, format)}>
              Export {format.label}
            </button>
          ))}
        <span class="rs-muted" aria-live="polite">
          {copied}
        </span>
      </div>
      <Environment environment={run.environment} />
    </>
  );
}
