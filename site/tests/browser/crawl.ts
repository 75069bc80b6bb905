import { check, LinkState } from 'linkinator';

/** Follows every link, anchor and asset on the pages' own host, and asks nothing of any other. */
export async function crawl(pages: string[]): Promise<{ reached: string[]; broken: string[] }> {
  const origins = new Set(pages.map((page) => new URL(page).origin));
  // A check goes on only from pages under its start, and visits a page once. In a shared one,
  // whichever start was answered first would decide how far the others got.
  const checks = pages.map((path) =>
    check({
      path,
      recurse: true,
      checkCss: true,
      checkFragments: true,
      concurrency: 8,
      linksToSkip: (link) => Promise.resolve(!origins.has(URL.parse(link)?.origin ?? '')),
    }),
  );
  const links = (await Promise.all(checks)).flatMap((result) => result.links);
  return {
    reached: links.filter(({ state }) => state === LinkState.OK).map(({ url }) => url),
    broken: links
      .filter(({ state }) => state === LinkState.BROKEN)
      .map(({ url, parent }) => `${url} in ${parent}`),
  };
}
