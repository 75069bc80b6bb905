import { ApiError, UnreachableError } from '../client/http';
import { withRetry } from './format';

/** One or two sentences on a request that failed. Any other error is a bug, and is thrown on. */
export function describeFailure(error: unknown): string {
  if (error instanceof ApiError) return withRetry(error.message, error.retryAfterS);
  if (error instanceof UnreachableError) return error.advice ?? 'The backend is not answering.';
  throw error;
}
