import { ApiError, UnreachableError } from '../client/http';
import { NOT_OFFERED } from './offer';

/** Why a run cannot be started, cancelled or resumed. The widget shows it as a notice. */
export interface Problem {
  kind:
    | 'no_backend'
    | 'unavailable'
    | 'not_offered'
    | 'sign_in'
    | 'refused'
    | 'busy'
    | 'bad_link'
    | 'cancel_failed'
    | 'lost'
    | 'no_storage';
  message: string;
  retryAfterS?: number | null;
  advice?: string | null;
  /** The reader's own run that is in the way. */
  runId?: string | null;
}

export function problemOf(error: unknown): Problem {
  if (error instanceof UnreachableError) {
    return { kind: 'no_backend', message: error.message, advice: error.advice };
  }
  if (!(error instanceof ApiError)) throw error;
  const { code, message, retryAfterS, runId } = error;
  if (code === 'unknown_lab') return { kind: 'not_offered', message: NOT_OFFERED };
  // Waiting does not mend a host, so the time to try again is left out.
  if (code === 'unsupported_host') return { kind: 'unavailable', message };
  return { kind: code === 'sign_in_first' ? 'sign_in' : 'refused', message, retryAfterS, runId };
}
