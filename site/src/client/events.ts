// A run's events: from its stream, or by polling where a proxy or the backend allows none.
import { createParser } from 'eventsource-parser';
import { ApiError, UnreachableError, type Http } from './http';
import { hear, tell } from './tabs';
import type { Polled, RunEvent } from './types';

/** Every stream opens with a comment at once, so a longer wait means that something buffers it. */
const FIRST_BYTE_MS = 5000;
/** Keep-alives arrive well within this, so a longer silence is a dead connection. */
const STREAM_SILENCE_MS = 45_000;
const POLL_PERIOD_MS = 1000;
const HIDDEN_POLL_PERIOD_MS = 15_000;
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

/** A hidden tab asks seldom, and at once when it is shown again. */
function untilNextPoll(): Promise<unknown> {
  return new Promise((resolve) => {
    const hidden = globalThis.document?.hidden;
    if (hidden) document.addEventListener('visibilitychange', resolve, { once: true });
    setTimeout(resolve, hidden ? HIDDEN_POLL_PERIOD_MS : POLL_PERIOD_MS);
  });
}

/**
 * Over HTTP/1.1 a browser has six connections to a host, for all its tabs. So only its newest stream
 * stays open: this one ends early, and returns its last event's id, once another has opened.
 */
async function* streamUntilReplaced(http: Http, id: string, afterId: number, signal: AbortSignal) {
  const replaced = new AbortController();
  tell('streaming', String(Math.random()));
  const stopHearing = hear('streaming', () => replaced.abort());
  try {
    const either = AbortSignal.any([signal, replaced.signal]);
    for await (const batch of stream(http, id, afterId, either)) {
      afterId = batch.at(-1)?.id ?? afterId;
      yield batch;
    }
  } catch (error) {
    if (!replaced.signal.aborted) throw error;
  } finally {
    stopHearing();
  }
  return replaced.signal.aborted ? afterId : null;
}

async function* poll(http: Http, id: string, afterId: number, signal: AbortSignal) {
  for (let first = true; !signal.aborted; first = false) {
    const { events: batch } = await http.json<Polled>(`/runs/${id}/poll?after=${afterId}`);
    afterId = batch.at(-1)?.id ?? afterId;
    if (first || batch.length > 0) yield batch;
    if (batch.at(-1)?.event === 'end') return;
    if (batch.length < FULL_POLL) await untilNextPoll();
  }
}

export function createEvents(http: Http) {
  let polling = false;

  /** The stream of a run that is not `live` closes at once, so it need not replace another. */
  async function* events(id: string, afterId: number, signal: AbortSignal, live = true) {
    try {
      if (!polling && !live) return yield* stream(http, id, afterId, signal);
      if (!polling) {
        const lastId = yield* streamUntilReplaced(http, id, afterId, signal);
        if (lastId !== null) yield* poll(http, id, lastId, signal);
        return;
      }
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
