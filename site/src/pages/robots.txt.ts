import type { APIRoute } from 'astro';
import { withBase } from '../build/address';

export const GET: APIRoute = ({ site }) => {
  const base = import.meta.env.BASE_URL;
  const lines = ['User-agent: *', 'Allow: /'];
  if (site) lines.push(`Sitemap: ${new URL(withBase(base, '/sitemap-index.xml'), site)}`);
  return new Response(`${lines.join('\n')}\n`);
};
