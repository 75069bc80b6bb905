// All four of Lighthouse's scores. Performance depends on timing, so this needs a quiet machine.
import { type Result, generateReport } from 'lighthouse';
import { writeFile } from 'node:fs/promises';
import { DIST, serveStatic } from '../browser/built-site';
import { expect, test } from '../browser/fixtures';
import {
  AUDITED,
  TARGET_SCORE,
  UNTIMED_CATEGORIES,
  audit,
  score,
  shortfalls,
} from '../browser/lighthouse';
import { visit } from '../browser/visit';

const CATEGORIES = ['performance', ...UNTIMED_CATEGORIES];
const TIMINGS = {
  FCP: 'first-contentful-paint',
  LCP: 'largest-contentful-paint',
  TBT: 'total-blocking-time',
  CLS: 'cumulative-layout-shift',
};

const kilobytes = (bytes = NaN) => `${(bytes / 1000).toFixed(1)} KB`;
const performanceOf = (result: Result) => score(result, 'performance');

for (const [name, find] of Object.entries(AUDITED)) {
  for (const server of ['the backend', 'a static host']) {
    test(`${name}, from ${server}`, async ({ browser, page, backend }, info) => {
      await using host = await serveStatic(DIST);
      const site = server === 'the backend' ? backend.url : host.url;
      const path = await find(browser, site);
      const once = () => audit(site + path, CATEGORIES);
      const runs: [Result, Result, Result] = [await once(), await once(), await once()];
      const [, median] = runs.sort((a, b) => performanceOf(a) - performanceOf(b));
      const { scriptBytes } = await visit(page, site + path);
      const report = info.outputPath('report.html');
      await writeFile(report, generateReport(median, 'html'));

      const lines = [
        `/${path}, from ${server} (Lighthouse ${median.lighthouseVersion}, mobile)`,
        CATEGORIES.map((category) => `${category} ${score(median, category)}`).join(', '),
        `performance is the median of ${runs.map(performanceOf).join(', ')}`,
        Object.entries(TIMINGS)
          .map(([label, id]) => `${label} ${median.audits[id]?.displayValue}`)
          .join(', '),
        `${kilobytes(median.audits['total-byte-weight']?.numericValue)} transferred`,
        `${kilobytes(scriptBytes)} of JavaScript, gzipped, before a click and search aside`,
        report,
      ];
      console.log(lines.join('\n    '));
      for (const category of CATEGORIES) {
        const detail = `${category}: ${shortfalls(median, category)}`;
        expect.soft(score(median, category), detail).toBeGreaterThanOrEqual(TARGET_SCORE);
      }
    });
  }
}
