import { withRetry } from '../lab/format';
import { Refusal, Unreachable } from '../lab/http';

/** One or two sentences on a request that failed. Any other error is a bug, and is thrown on. */
export function describeFailure(error: unknown): string {
  if (error instanceof Refusal) return withRetry(error.message, error.retryAfterS);
  if (error instanceof Unreachable) return error.advice ?? 'The backend is not answering.';
  throw error;
}
