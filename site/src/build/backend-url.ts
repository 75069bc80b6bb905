/** The address of a backend on another origin, with no final slash, if the build was given one. */
export function backendUrl(text = process.env.RINGSIDE_API_URL): string | undefined {
  if (!text) return undefined;
  const url = URL.parse(text);
  const plain = url && url.href === url.origin + url.pathname;
  if (!plain || !['http:', 'https:'].includes(url.protocol)) {
    throw new Error(
      'RINGSIDE_API_URL must be the address of a backend, such as https://labs.example.org/, with no user, query or fragment.',
    );
  }
  return url.href.replace(/\/+$/, '').replace(/\/api\/v1$/, '');
}
