import type { APIRoute } from 'astro';
import { recordingRoutes } from '../../../build/recordings';

export const getStaticPaths = recordingRoutes;

export const GET: APIRoute = ({ props }) => Response.json(props.recording);
