export const SOCIAL_IMAGE = {
  path: '/social.png',
  width: 1200,
  height: 630,
  alt: 'Ringside. Don’t trust the benchmark. Run it.',
};

/** Whether a page, named by its path with no slash at either end, is kept from search engines. */
export function isUnlisted(page: string): boolean {
  // The run page differs for each reader, and a run's id is all that guards the run.
  // The class's two pages are empty without a secret, and the printed chapters repeat the others.
  return ['404', 'run', 'class', 'me', 'print'].includes(page);
}
