// Polls the backend's start-up. It serves the pages before it can run a lab, and the first time it
// is compiling the labs.
import { ApiError, UnreachableError, type Http } from './http';
import type { Progress, Startup } from './types';

const POLL_MS = 1000;

/**
 * Reports each step, and resolves when the start is over, well or badly. It outlasts a backend that
 * goes away, since a reader who presses Ctrl-C will most likely start it again.
 */
export async function awaitStartup(http: Http, report: (startup: Progress) => void): Promise<void> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      const { startup } = await http.json<Startup>('/startup');
      if (!startup) return;
      report(startup);
    } catch (error) {
      if (!(error instanceof UnreachableError || error instanceof ApiError)) throw error;
      report({ message: 'Ringside is not answering. Start it again', fraction: null });
    }
  }
}
