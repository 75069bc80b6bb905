// What the components of one page need to know of those that came before them.

interface PageNotes {
  ids: Set<string>;
  /** `LAB/PRESET` of each question asked so far, whose answer a recording would give away. */
  asked: Set<string>;
}

const pages = new WeakMap<object, PageNotes>();

/** `locals` is `Astro.locals`: one object for each page that is rendered. */
export function pageNotes(locals: object): PageNotes {
  const notes = pages.get(locals) ?? { ids: new Set(), asked: new Set() };
  pages.set(locals, notes);
  return notes;
}

export function uniqueId(locals: object, stem: string): string {
  const { ids } = pageNotes(locals);
  let id = stem;
  for (let count = 2; ids.has(id); count++) id = `${stem}-${count}`;
  ids.add(id);
  return id;
}
