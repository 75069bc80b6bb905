import type { DeclaredClaim, Manifest, Result } from '../client/types';
import { unmetConditions } from '../lab/params';
import { Section, Verdict } from './parts';

interface Props {
  /** With it, the claims that this run leaves untested are listed too. */
  manifest: Manifest | undefined;
  run: Result;
  live?: boolean;
}

function whyUntested(manifest: Manifest, claim: DeclaredClaim, { run, live }: Props): string {
  const unmet = unmetConditions(manifest, claim, run.params);
  if (unmet.length > 0) return `Outside this run’s parameters. It needs ${unmet.join('; ')}.`;
  return live ? 'This run is testing it.' : 'This run gave no verdict on it.';
}

export function Claims(props: Props) {
  const { manifest, run } = props;
  const tested = run.claims;
  const untested = (manifest?.claims ?? [])
    .filter(({ id }) => !tested.some((claim) => claim.id === id))
    .map((claim) => ({
      ...claim,
      verdict: 'not_tested' as const,
      evidence: manifest && whyUntested(manifest, claim, props),
    }));
  const claims = [...tested, ...untested];
  if (claims.length === 0) return null;
  return (
    <Section title="Claims">
      <ul class="rs-claims" aria-label="Claims">
        {claims.map(({ id, text, verdict, evidence }) => (
          <li key={id}>
            <Verdict verdict={verdict} />
            <div>
              <p>{text}</p>
              {evidence && <p class="rs-muted">{evidence}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
