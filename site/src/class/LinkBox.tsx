import { useState } from 'preact/hooks';

/** A link that signs someone in, to be copied. */
export function LinkBox({ label, link }: { label: string; link: string }) {
  const [copied, setCopied] = useState('');
  async function copy() {
    try {
      await navigator.clipboard.writeText(link);
      setCopied('Copied.');
    } catch {
      setCopied('The browser would not copy it. Select it instead.');
    }
  }
  return (
    <div class="rs-actions rs-link-box">
      <div class="rs-input">
        <input
          type="text"
          readOnly
          aria-label={label}
          value={link}
          onFocus={(event) => event.currentTarget.select()}
        />
      </div>
      <button type="button" class="rs-button rs-small" onClick={copy}>
        Copy
      </button>
      <span class="rs-muted" aria-live="polite">
        {copied}
      </span>
    </div>
  );
}
