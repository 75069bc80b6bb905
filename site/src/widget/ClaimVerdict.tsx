import type { Claim } from '../client/types';
import { runPath } from '../client/urls';
import { VERDICT_WORDS, formatTime } from '../lab/format';
import type { OwnVerdict } from '../lab/verdicts';
import { Evidence } from './Claims';
import { Verdict } from './parts';

export interface ClaimVerdictProps {
  lab: string;
  recorded: Claim;
  /** The recording's label, and the address of its page. */
  source: { label: string; path: string };
}

/** A claim, as judged by the reader's own run or else by the recording. */
export function ClaimVerdict(props: ClaimVerdictProps & { own: OwnVerdict | null }) {
  const { recorded, source, own } = props;
  const claim = own ?? recorded;
  const recording = (
    <a href={source.path} title={source.label}>
      the recording
    </a>
  );
  return (
    <>
      <p class="rs-claim-head">
        <span class="rs-eyebrow">Claim</span> <Verdict verdict={claim.verdict} />{' '}
        {own ? (
          <span class="rs-muted">
            in{' '}
            <a href={runPath(own.runId)} title={formatTime(own.endedAt)}>
              your run
            </a>
            {own.verdict !== recorded.verdict && (
              <>
                , but {VERDICT_WORDS[recorded.verdict]} in {recording}
              </>
            )}
          </span>
        ) : (
          <span class="rs-muted">in {recording}</span>
        )}
      </p>
      <p class="rs-claim-text">{claim.text}</p>
      <Evidence claim={claim} />
    </>
  );
}
