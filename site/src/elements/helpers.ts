import { render, type ComponentChild } from 'preact';

/** Renders into `root`. If that removes the focused control, focus goes to `[data-focus-home]`. */
export function renderKeepingFocus(view: ComponentChild, root: HTMLElement): void {
  const hadFocus = root.contains(document.activeElement);
  render(view, root);
  if (hadFocus && !root.contains(document.activeElement)) {
    root.querySelector<HTMLElement>('[data-focus-home]')?.focus({ preventScroll: true });
  }
}

/** Reads the JSON that the build left in a `data-` attribute. */
export function dataOf<T>(element: HTMLElement, name: string): T {
  const json = element.dataset[name];
  if (json === undefined) throw new Error(`<${element.localName}> needs data-${name}.`);
  return JSON.parse(json) as T;
}

export function partOf(element: HTMLElement, name: string): HTMLElement {
  const part = element.querySelector<HTMLElement>(`[data-part=${name}]`);
  if (!part) throw new Error(`<${element.localName}> needs a child with data-part="${name}".`);
  return part;
}
