// Every lab, by a real click at its defaults. Each run serves all the checks that need one.
import { parse } from 'csv-parse/sync';
import { access, constants } from 'node:fs/promises';
import type { Run } from '../../src/client/types';
import { estimateSeconds } from '../../src/lab/params';
import { expect, test as base } from './fixtures';
import { MANIFESTS, expectResult, expectRowEffects } from './lab-checks';
import { expectAccessible, expectShown, expectTables, type LabPage } from './lab-page';

const MAX_DEFAULT_S = 30;
const NEEDS_BPF = 'bpf-coroutines';
const NEEDS_BRIDGE = 'network-path';

async function whyNoTun(): Promise<string | null> {
  if (process.getuid?.() === 0) return null;
  return access('/dev/net/tun', constants.W_OK).then(() => null, String);
}

const test = base.extend<{ turnOnBpf: () => Promise<void> }>({
  async turnOnBpf({ backend }, use) {
    await using cleanUp = new AsyncDisposableStack();
    const restart = async (settings: Record<string, string>) => {
      await backend.stop();
      await backend.start(settings);
    };
    await use(async () => {
      test.skip(process.getuid?.() !== 0, 'Only an engine that runs as root can grant CAP_BPF.');
      cleanUp.defer(() => restart({}));
      await restart({ RINGSIDE_ENABLE_BPF: '1' });
    });
  },
});

/** What only some labs have, so that the checks common to all cannot pass on its absence. */
const PARTICULARS: Record<string, (lab: LabPage, run: Run) => Promise<void> | void> = {
  'three-servers': (_, { traces }) => expect(traces.map(({ row }) => row)).toEqual(['grpc']),
  'grpc-models': (_, { rows, traces }) => expect([rows.length, traces.length]).toEqual([9, 9]),
  reuseport: (_, { plots }) => expect(plots.map(({ kind }) => kind)).toContain('bars'),
  'seccomp-gate': (lab) => expect(lab.run.getByRole('group', { name: 'Diagnosis' })).toBeVisible(),
  async 'uring-ladder'({ page }, run) {
    expect(await expectRowEffects(page.locator('main'), run)).toBe(10);
    const fact = await page.locator('run-fact[data-key=syscall_ns]').first().innerText();
    expect(fact).toMatch(/^[\d,]+\sns in your run$/);
    expectShown(fact, run.environment.syscall_ns);
  },
};

test(`${NEEDS_BPF} is off by default, and shows its recording and the reason`, async ({ lab }) => {
  await lab.page.goto(`labs/${NEEDS_BPF}/`);
  await expect(lab.notice('This lab cannot run here')).toContainText('RINGSIDE_ENABLE_BPF=1');
  await expect(lab.recording).toBeVisible();
});

for (const manifest of MANIFESTS) {
  test(`${manifest.id} succeeds at its defaults, and its run replaces the recording`, async ({
    page,
    lab,
    backend,
    turnOnBpf,
  }) => {
    test.slow();
    if (manifest.id === NEEDS_BPF) await turnOnBpf();
    if (manifest.id === NEEDS_BRIDGE) {
      const refusal = await whyNoTun();
      test.skip(refusal !== null, `A rootless bridge needs the tun device: ${refusal}`);
    }
    const estimateS = estimateSeconds(manifest, {});
    expect(estimateS).toBeLessThanOrEqual(MAX_DEFAULT_S);
    await lab.open(manifest.id);
    await expect(lab.recording).toBeVisible();
    const clicked = performance.now();
    const id = await lab.start();
    await lab.finished();
    const tookS = (performance.now() - clicked) / 1000;
    console.log(
      `${manifest.id}: ${tookS.toFixed(1)} s from click to table, estimate ${estimateS.toFixed(1)} s`,
    );

    const run = await backend.run(id);
    await expect(lab.recording).toBeHidden();
    expect(run.claims.length).toBeGreaterThan(0);
    await expectResult(lab.run, run);
    await expect(lab.run.locator('[data-plot=timeline]')).toHaveCount(manifest.chart ? 1 : 0);
    await PARTICULARS[manifest.id]?.(lab, run);
    // The prose around it is slow to check, and pages.spec.ts has done that.
    await expectAccessible(page, manifest.id === 'three-servers' ? undefined : 'lab-runner');

    const keys = run.columns.map(({ key }) => key);
    const records = parse<Record<string, string>>(await lab.exported('CSV'), { columns: true });
    expect(records.map((record) => keys.map((key) => record[key]))).toEqual(
      run.rows.map((row) => keys.map((key) => String(row[key] ?? ''))),
    );
    expect(await lab.exported('Markdown')).not.toMatch(/undefined|NaN/);

    await page.goto(`run/?id=${id}&vs=${id}`);
    await expect(lab.notice('Separate runs are not paired')).toBeVisible();
    await expectTables(page.locator('run-viewer'), run, '[data-side=B]');
  });
}
