import { defineMiddleware } from 'astro:middleware';

/** Starlight marks each page as dark until its script runs, which would overrule the system. */
export const onRequest = defineMiddleware(async (_context, next) => {
  const response = await next();
  if (!response.headers.get('Content-Type')?.startsWith('text/html')) return response;
  const page = await response.text();
  return new Response(page.replace(/(<html[^>]*) data-theme="dark"/, '$1'), response);
});
