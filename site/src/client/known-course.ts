// What the backend last said of its course. The sidebar follows it on pages that ask nothing.
import { hear, tell } from './tabs';
import { storageKey } from './urls';

export interface KnownCourse {
  labs?: string[];
  inClass?: boolean;
}

const KEY = storageKey('course');

function load(): KnownCourse {
  try {
    return (JSON.parse(localStorage.getItem(KEY) ?? '{}') as KnownCourse | null) ?? {};
  } catch {
    return {};
  }
}

export function noteCourse(news: KnownCourse): void {
  const known = { ...load(), ...news };
  try {
    localStorage.setItem(KEY, JSON.stringify(known));
  } catch {
    // This page still hears of it.
  }
  tell('course', known);
}

export function followCourse(listener: (known: KnownCourse) => void): void {
  listener(load());
  hear('course', listener);
}
