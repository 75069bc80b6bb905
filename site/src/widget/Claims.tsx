import type { Claim, DeclaredClaim, Manifest, Result } from '../client/types';
import { describeVerdicts } from '../lab/format';
import { unmetConditions } from '../lab/params';
import { Forest, RatioFigures } from './Forest';
import { Fold, Verdict } from './parts';

/** So that a claim's interval never touches the edge of its picture. */
const MARGIN = 1.25;

/** What a verdict rests on: the interval against the claim's threshold, or else a sentence. */
export function Evidence({ claim }: { claim: Claim }) {
  const { measured, evidence, verdict } = claim;
  if (!measured) return <p class="rs-muted">{evidence}</p>;
  const { threshold, needs, generator_bound: limited } = measured;
  const [ratio = 1, low = 1, high = 1] = [measured.ratio, measured.low, measured.high].map(
    (value) => value / threshold,
  );
  const span = Math.max(1.1, high, 1 / low) ** MARGIN;
  return (
    <div title={evidence}>
      <p class="sr-only">{evidence}</p>
      <div class="rs-evidence" aria-hidden="true">
        <Forest
          interval={{ ratio, low, high }}
          {...{ span, verdict }}
          band={needs === 'at_least' ? [1, span] : [1 / span, 1]}
        />
        <RatioFigures interval={measured} />
        <span class="rs-muted">
          needs {needs.replace('_', ' ')} {threshold}×
          {limited.length > 0 && ', allowing for the generator’s limit'}
        </span>
      </div>
    </div>
  );
}

function whyUntested(manifest: Manifest, claim: DeclaredClaim, run: Result): string {
  const unmet = unmetConditions(manifest, claim, run.params);
  return unmet.length > 0 ? `It needs ${unmet.join('; ')}.` : 'This run gave no verdict on it.';
}

/** With a manifest, the claims that the run did not test are folded away at the end. */
export function Claims({ manifest, run }: { manifest: Manifest | undefined; run: Result }) {
  const untested = (manifest?.claims ?? []).filter(
    ({ id }) => !run.claims.some((claim) => claim.id === id),
  );
  if (run.claims.length + untested.length === 0) return null;
  return (
    <Fold title="Claims" detail={describeVerdicts(run.claims) || 'none tested'}>
      {run.claims.length > 0 && (
        <ul class="rs-claims" aria-label="Claims">
          {run.claims.map((claim) => (
            <li key={claim.id}>
              <Verdict verdict={claim.verdict} />
              <div>
                <p>{claim.text}</p>
                <Evidence claim={claim} />
              </div>
            </li>
          ))}
        </ul>
      )}
      {manifest && untested.length > 0 && (
        <details>
          <summary>Not tested by this run: {untested.length}</summary>
          <ul class="rs-claims" aria-label="Claims not tested">
            {untested.map((claim) => (
              <li key={claim.id}>
                <Verdict verdict="not_tested" />
                <div>
                  <p>{claim.text}</p>
                  <p class="rs-muted">{whyUntested(manifest, claim, run)}</p>
                </div>
              </li>
            ))}
          </ul>
        </details>
      )}
    </Fold>
  );
}
