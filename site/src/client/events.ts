// A run's events: from its stream, or by polling where a proxy or the backend allows none.
import { createParser } from 'eventsource-parser';
import { ApiError, UnreachableError, type Http } from './http';
import type { Polled, RunEvent } from './types';

/** Every stream opens with a comment at once, so a longer wait means that something buffers it. */
const FIRST_BYTE_MS = 5000;
/** Keep-alives arrive well within this, so a longer silence is a dead connection. */
const STREAM_SILENCE_MS = 45_000;
const POLL_PERIOD_MS = 1000;
/** The most that one poll gives. After a full answer, more are waiting. */
const FULL_POLL = 256;

class BufferedStreamError extends Error {}

// EventSource cannot resume from an id of our choosing, gives up on a proxy's 502 and hides
// keep-alives, so the stream is read with fetch.
async function* stream(http: Http, id: string, afterId: number, signal: AbortSignal) {
  const connection = new AbortController();
  const disconnect = () => connection.abort();
  signal.addEventListener('abort', disconnect);
  let buffered = false;
  let watchdog = setTimeout(() => {
    buffered = true;
    disconnect();
  }, FIRST_BYTE_MS);
  try {
    const response = await http.send(`/runs/${id}/events`, {
      signal: connection.signal,
      headers: afterId > 0 ? { 'Last-Event-ID': String(afterId) } : {},
    });
    if (!response.body) throw new UnreachableError('The stream was empty.');
    const batch: RunEvent[] = [];
    const parser = createParser({
      onEvent: ({ id, event, data }) =>
        batch.push({ id: Number(id), event, data: JSON.parse(data) } as RunEvent),
    });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      const chunk = await reader.read().catch((cause: unknown) => {
        throw new UnreachableError('The connection dropped.', { cause });
      });
      if (chunk.done) return;
      buffered = false;
      clearTimeout(watchdog);
      watchdog = setTimeout(disconnect, STREAM_SILENCE_MS);
      parser.feed(chunk.value);
      yield batch.splice(0);
    }
  } catch (error) {
    throw buffered ? new BufferedStreamError() : error;
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener('abort', disconnect);
    disconnect();
  }
}

async function* poll(http: Http, id: string, afterId: number, signal: AbortSignal) {
  for (let first = true; !signal.aborted; first = false) {
    const { events: batch } = await http.json<Polled>(`/runs/${id}/poll?after=${afterId}`);
    afterId = batch.at(-1)?.id ?? afterId;
    if (first || batch.length > 0) yield batch;
    if (batch.at(-1)?.event === 'end') return;
    if (batch.length < FULL_POLL) await new Promise((done) => setTimeout(done, POLL_PERIOD_MS));
  }
}

export function createEvents(http: Http) {
  let polling = false;

  async function* events(id: string, afterId: number, signal: AbortSignal) {
    try {
      if (!polling) return yield* stream(http, id, afterId, signal);
    } catch (error) {
      const full = error instanceof ApiError && error.code === 'too_many_streams';
      if (!(error instanceof BufferedStreamError || full)) throw error;
    }
    try {
      // Such a stream gave no event, so polling starts where it did.
      for await (const batch of poll(http, id, afterId, signal)) {
        polling = true;
        yield batch;
      }
    } catch (error) {
      // The silence may have been the backend's or the network's, so the stream gets another try.
      polling = false;
      throw error;
    }
  }

  return { events, isPolling: () => polling };
}
