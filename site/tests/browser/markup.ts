import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtPages } from './built-site';

/** Attributes whose values decide how an element looks, or what it is. */
const TELLING = /^(class|role|type|scope|tabindex|fill|stroke|data-verdict|aria-hidden)$/;

/** Each kind of element in a page: its tag, its attributes' names and the values that tell. */
function kindsOfElement(html: string): string[] {
  return [...html.matchAll(/<([a-z][\w-]*)((?:"[^"]*"|[^">])*)>/g)].map(([, tag, rest = '']) => {
    const attributes = [...rest.matchAll(/([\w-]+)(?:="[^"]*")?/g)];
    const kept = attributes.map(([whole, name = '']) => (TELLING.test(name) ? whole : name));
    return [tag, ...kept].join(' ');
  });
}

/** The pages whose every kind of element is in an earlier one too. */
export function repeatsAmong(paths: string[], folder: string): Set<string> {
  const seen = new Set<string>();
  return new Set(
    paths.filter((path) => {
      const before = seen.size;
      const html = readFileSync(join(folder, path, 'index.html'), 'utf8');
      for (const kind of kindsOfElement(html)) seen.add(kind);
      return seen.size === before;
    }),
  );
}

/** Recordings come from one template, and most differ in their figures alone. */
export function repeatedRecordings(folder: string): Set<string> {
  const recordings = builtPages(folder).filter((path) => path.startsWith('recordings/'));
  return repeatsAmong(recordings, folder);
}
