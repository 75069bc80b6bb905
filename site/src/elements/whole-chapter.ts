import { dataOf } from './helpers';

interface Chapter {
  id: string;
  title: string;
  paths: string[];
}

const ONLY_ON_SCREEN = 'script, noscript, lab-runner [data-part=live], code-exercise, run-offer';
const ANSWERS = '[data-answer], [data-right] .rs-verdict';

function element(tag: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}

async function fetchPage(path: string): Promise<Document> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} answered with status ${response.status}.`);
  return new DOMParser().parseFromString(await response.text(), 'text/html');
}

/** Adds those of the page's styles that this one lacks. Resolves once they have arrived. */
function borrowStyles(page: Document): Promise<unknown> {
  const selector = 'style, link[rel=stylesheet]';
  const own = [...document.head.querySelectorAll(selector)];
  const lacking = [...page.head.querySelectorAll(selector)].filter(
    (style) => !own.some((each) => each.isEqualNode(style)),
  );
  document.head.append(...lacking);
  const links = lacking.filter((style) => style instanceof HTMLLinkElement);
  return Promise.all(
    links.map((link) => new Promise((done) => (link.onload = link.onerror = done))),
  );
}

function articleOf(page: Document, isKey: boolean): HTMLElement {
  const article = document.createElement('article');
  const content = page.querySelector('.sl-markdown-content') ?? page.body;
  for (const each of content.querySelectorAll(ONLY_ON_SCREEN)) each.remove();
  if (isKey)
    for (const fold of content.querySelectorAll('details')) fold.open ||= fold.matches(ANSWERS);
  else for (const answer of content.querySelectorAll(ANSWERS)) answer.remove();
  article.append(element('h1', page.querySelector('h1')?.textContent ?? ''), content);
  return article;
}

/** `<whole-chapter>`: puts the built pages of the chapter that the address names on this one. */
class WholeChapter extends HTMLElement {
  connectedCallback(): void {
    const query = new URLSearchParams(location.search);
    const chapter = dataOf<Chapter[]>(this, 'chapters').find(
      ({ id }) => id === query.get('chapter'),
    );
    if (!chapter) return;
    this.textContent = 'Fetching the chapter…';
    this.#show(chapter, query.has('key')).catch((error: unknown) => {
      this.textContent = `The chapter could not be fetched. ${String(error)}`;
    });
  }

  async #show({ title, paths }: Chapter, isKey: boolean): Promise<void> {
    const pages = await Promise.all(paths.map(fetchPage));
    await Promise.all(pages.map(borrowStyles));
    document.title = `${title}: ${isKey ? 'key' : 'worksheet'}`;
    const button = element('button', `Print the ${isKey ? 'key' : 'worksheet'}`);
    button.className = 'rs rs-button rs-primary print:hidden';
    button.onclick = () => print();
    const articles = pages.map((page) => articleOf(page, isKey));
    this.replaceChildren(button, element('h1', document.title), ...articles);
    this.dataset.kind = isKey ? 'key' : 'worksheet';
  }
}

customElements.define('whole-chapter', WholeChapter);
