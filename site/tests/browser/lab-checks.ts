// Checks that what a page shows of a run, or of a recording, is what that run holds.
import { expect, type Locator } from '@playwright/test';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expandColumns } from '../../src/build/columns';
import type { Column, Manifest, Result } from '../../src/client/types';
import { shownFinding } from '../../src/lab/comparisons';
import { columnFor } from '../../src/lab/format';
import { columnsAt } from '../../src/lab/params';
import { findRow } from '../../src/lab/rows';
import { expectShown, expectTables, unfold } from './lab-page';

const LABS = join(import.meta.dirname, '../../../labs');
const RECORDINGS = join(import.meta.dirname, '../../src/recordings');
const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));
const STANDARD_COLUMNS = readJson(join(LABS, 'columns.json')) as Column[];

export const MANIFESTS = readdirSync(LABS, { recursive: true, encoding: 'utf8' })
  .filter((path) => /^[^/]+\/lab\.json$/.test(path))
  .sort()
  .map((path) => readJson(join(LABS, path)) as Manifest)
  .map((lab) => ({ ...lab, columns: expandColumns(lab.columns, STANDARD_COLUMNS) }));

export function manifestOf(lab: string | null): Manifest {
  const manifest = MANIFESTS.find(({ id }) => id === lab);
  if (!manifest) throw new Error(`There is no lab ${lab}.`);
  return manifest;
}

/** Straight from its file, to be a check on what the build makes of it. */
export function recordingOf(lab: string, preset = 'default') {
  const file = readJson(join(RECORDINGS, lab, `${preset}.json`)) as Result & {
    ended_at: string;
    declared: { columns: { key: string }[] };
  };
  const columns = columnsAt(manifestOf(lab), file.params).filter(({ key }) =>
    file.declared.columns.some((recorded) => recorded.key === key),
  );
  return { ...file, columns };
}

async function expectRatios(scope: Locator, { comparisons }: Result): Promise<void> {
  const cells = await scope.locator('.rs-ratios [data-metric]').evaluateAll((all) =>
    all.map((cell): [string, string] => {
      const { row, baseline } = cell.closest('tr')?.dataset ?? {};
      return [`${row}/${baseline}/${cell.dataset.metric}`, cell.textContent];
    }),
  );
  expect(cells).toHaveLength(comparisons.length);
  for (const comparison of comparisons) {
    const { row, baseline, metric, ratio, low, high } = comparison;
    const text = new Map(cells).get(`${row}/${baseline}/${metric}`) ?? '';
    const [, ...figures] = /^(?:[≥≤]\s)?(\S+)× 95% interval (\S+) to (\S+)/.exec(text) ?? [];
    [ratio, low, high].forEach((value, index) => expectShown(figures[index] ?? '', value));
    expect(text).toContain(
      shownFinding(comparison).replace('generator_bound', 'generator’s limit'),
    );
  }
}

async function expectClaims(scope: Locator, { claims }: Result): Promise<void> {
  for (const { text, verdict, evidence, measured } of claims) {
    const claim = scope.locator('.rs-claims li', { hasText: text });
    await expect(claim).toContainText(evidence);
    await expect(claim.locator('.rs-forest:visible')).toHaveCount(measured ? 1 : 0);
    await expect(claim.locator('.rs-verdict')).toHaveAttribute('data-verdict', verdict);
  }
}

const boxesOf = (locator: Locator) =>
  locator.evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON() as DOMRect));

async function expectPlots(scope: Locator, { plots }: Result): Promise<void> {
  for (const { id, kind, series } of plots) {
    const chart = scope.locator(`[data-plot="${id}"]`);
    if (kind !== 'bars') {
      const picture = chart.locator('canvas, svg');
      await expect(picture).toBeVisible();
      const [frame, drawn] = await boxesOf(chart.or(picture));
      expect(drawn?.bottom, `${id} stays in its frame`).toBeLessThan((frame?.bottom ?? NaN) + 1);
      continue;
    }
    const values = series
      .flatMap(({ points }) => points)
      .sort(([a], [b]) => a - b)
      .map(([, value]) => value);
    const heights = (await boxesOf(chart.locator('.rs-bar'))).map(({ height }) => height);
    const pixelsEach = Math.max(...heights) / Math.max(...values);
    expect(Math.max(...heights)).toBeGreaterThan(100);
    expect(heights).toEqual(values.map((value) => expect.closeTo(value * pixelsEach, 0)));
  }
}

async function expectTraces(scope: Locator, { traces }: Result): Promise<void> {
  await expect(scope.locator('[data-trace]')).toHaveCount(traces.length);
  for (const [index, { row, spans }] of traces.entries()) {
    const trace = scope.locator(`[data-trace="${row}"]`);
    if (index > 0) await trace.locator('summary').first().press('Enter');
    const items = trace.getByRole('list', { name: `Spans of ${row}` }).getByRole('listitem');
    await expect(items).toContainText(spans.map(({ service }) => `span in ${service}`));
    const times = await items.locator('.rs-span-time strong').allTextContents();
    spans.forEach(({ duration_us }, at) => expectShown(times[at] ?? '', duration_us));

    const [track] = await boxesOf(trace.locator('.rs-span-track'));
    const bars = await boxesOf(trace.locator('.rs-span-track > span'));
    const extentUs = Math.max(...spans.map((span) => span.start_us + span.duration_us));
    const pixels = (us: number) => (us * (track?.width ?? NaN)) / extentUs;
    expect(bars.map(({ left, width }) => [left - (track?.left ?? NaN), width])).toEqual(
      spans.map(({ start_us, duration_us }) => [
        expect.closeTo(pixels(start_us), 0),
        expect.closeTo(Math.max(3, pixels(duration_us)), 0),
      ]),
    );

    const [client, server] = ['client', 'server'].map((side) =>
      spans.find(({ kind }) => kind === side),
    );
    const before = await trace.locator('.rs-stages [data-stage=before] strong').innerText();
    expectShown(before, (server?.start_us ?? NaN) - (client?.start_us ?? NaN));
  }
}

/** The headline, tables, warnings, ratios, claims, plots and traces. It leaves them unfolded. */
export async function expectResult(scope: Locator, result: Result): Promise<void> {
  await expect(scope.locator('.rs-headline')).toHaveText(`${result.headline}`);
  await unfold(scope);
  await expectTables(scope, result);
  for (const { message } of result.warnings) await expect(scope).toContainText(message);
  await expectRatios(scope, result);
  await expectClaims(scope, result);
  await expectPlots(scope, result);
  await expectTraces(scope, result);
  const colours = await scope
    .getByRole('table', { name: 'Results' })
    .locator('.rs-swatch')
    .evaluateAll((all) => all.map((swatch) => getComputedStyle(swatch).backgroundColor));
  expect(new Set(colours).size, 'a colour for each row').toBe(result.rows.length);
  expect(colours).not.toContain('rgba(0, 0, 0, 0)');
}

/** The box beside each rung of a page. Returns how many there are. */
export async function expectRowEffects(main: Locator, result: Result): Promise<number> {
  const rungs = await main.locator('.rs-rung').all();
  for (const rung of rungs) {
    const name = await rung.getAttribute('data-row');
    const row = findRow(result, `${name}`);
    const effect = rung.locator('row-effect > :visible');
    if (row?.unavailable) {
      await expect(effect).toContainText(`Unavailable: ${row.unavailable}`);
      continue;
    }
    for (const key of ['req_per_s', 'syscalls_per_req', 'cpu_us_per_req']) {
      const { unit } = columnFor(result.columns, key);
      expectShown(await effect.locator(`[data-column=${key}]`).innerText(), row?.[key], unit);
    }
    const own = result.comparisons.filter((comparison) => comparison.row === name);
    await expect(effect.locator('[data-metric]')).toHaveCount(own.length);
    for (const { baseline, metric, ratio } of own) {
      const figure = effect.locator(`[data-baseline=${baseline}] [data-metric=${metric}] strong`);
      expectShown(await figure.innerText(), ratio);
    }
  }
  return rungs.length;
}
