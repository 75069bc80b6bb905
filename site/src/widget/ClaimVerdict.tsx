import type { Claim } from '../client/types';
import { runPath } from '../client/urls';
import { VERDICT_WORDS, formatTime } from '../lab/format';
import type { OwnVerdict } from '../lab/verdicts';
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
  const { text, verdict, evidence } = own ?? recorded;
  return (
    <>
      <p class="rs-claim-head">
        <span class="rs-eyebrow">Claim</span> <Verdict verdict={verdict} />{' '}
        <span class="rs-muted">{own ? 'in your run' : 'in the recording'}</span>
      </p>
      <p class="rs-claim-text">{text}</p>
      <p class="rs-muted">{evidence}</p>
      {own ? (
        <p class="rs-muted">
          <a href={runPath(own.runId)}>Your run of {formatTime(own.endedAt)}</a>. In{' '}
          <a href={source.path}>the recording</a> it {recorded.verdict === 'too_close' && 'was '}
          {VERDICT_WORDS[recorded.verdict]}.
        </p>
      ) : (
        <p class="rs-muted">
          <a href={source.path}>{source.label}</a>.
        </p>
      )}
    </>
  );
}
