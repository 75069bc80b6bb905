// News for every tab of this browser, this one included. It travels as a storage event.
import { storageKey } from './urls';

export interface News {
  /** The id of a run that this reader has asked for, or null if the answer was lost. */
  asked: string | null;
  /** The id of a run that goes on for others, without this reader. */
  withdrew: string;
  /** A token for a stream that has just opened. */
  streaming: string;
  /** What the backend has just said of its course. */
  course: { labs?: string[]; inClass?: boolean };
}

const here = new EventTarget();
const keyOf = (topic: keyof News) => storageKey(`news/${topic}`);

export function tell<Topic extends keyof News>(topic: Topic, value: News[Topic]): void {
  try {
    // Only a change of value is an event, so it is set and then removed.
    localStorage.setItem(keyOf(topic), JSON.stringify(value));
    localStorage.removeItem(keyOf(topic));
  } catch {
    // Where the browser refuses storage, each tab is a reader of its own.
  }
  here.dispatchEvent(new CustomEvent(topic, { detail: value }));
}

/** Returns a function that stops listening. */
export function hear<Topic extends keyof News>(
  topic: Topic,
  listener: (value: News[Topic]) => void,
): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  here.addEventListener(topic, (event) => listener((event as CustomEvent).detail), { signal });
  globalThis.window?.addEventListener(
    'storage',
    ({ key, newValue }) => key === keyOf(topic) && newValue && listener(JSON.parse(newValue)),
    { signal },
  );
  return () => stop.abort();
}
