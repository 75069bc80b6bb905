// What a static host answers when a page asks for the backend's labs, in place of a 404 that the
// browser would log as an error. The backend answers this path itself, and never serves the file.
import type { APIRoute } from 'astro';

export const GET: APIRoute = () => Response.json({ labs: null });
