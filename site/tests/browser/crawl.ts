import { check, LinkState } from 'linkinator';

/** Follows every link, anchor and asset on the pages' own host, and asks nothing of any other. */
export async function crawl(pages: string[]): Promise<{ reached: string[]; broken: string[] }> {
  const origins = new Set(pages.map((page) => new URL(page).origin));
  const { links } = await check({
    path: pages,
    recurse: true,
    checkCss: true,
    checkFragments: true,
    concurrency: 8,
    linksToSkip: (link) => Promise.resolve(!origins.has(URL.parse(link)?.origin ?? '')),
  });
  return {
    reached: links.filter(({ state }) => state === LinkState.OK).map(({ url }) => url),
    broken: links
      .filter(({ state }) => state === LinkState.BROKEN)
      .map(({ url, parent }) => `${url} in ${parent}`),
  };
}
