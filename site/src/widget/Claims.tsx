import { unmetConditions } from '../lab/params';
import { isLive } from '../lab/run-state';
import type { DeclaredClaim, Manifest, Run } from '../lab/types';
import { Section, Verdict } from './parts';

function whyUntested(manifest: Manifest, claim: DeclaredClaim, run: Run | null): string {
  if (!run) return '';
  const unmet = unmetConditions(manifest, claim, run.params);
  if (unmet.length > 0) return `Outside this run’s parameters. It needs ${unmet.join('; ')}.`;
  return isLive(run) ? 'This run is testing it.' : 'This run gave no verdict on it.';
}

export function Claims({ manifest, run }: { manifest: Manifest | undefined; run: Run | null }) {
  const tested = run?.claims ?? [];
  const untested = (manifest?.claims ?? [])
    .filter(({ id }) => !tested.some((claim) => claim.id === id))
    .map((claim) => ({
      ...claim,
      verdict: 'not_tested' as const,
      evidence: manifest && whyUntested(manifest, claim, run),
    }));
  const claims = [...tested, ...untested];
  if (claims.length === 0) return null;
  return (
    <Section
      title="Claims"
      lead={run ? '' : 'What this page asserts. Your run puts each one to the test.'}
    >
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
