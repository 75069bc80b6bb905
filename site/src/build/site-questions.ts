// What the pages that list the whole site need of its content.
import { getCollection } from 'astro:content';
import type { Question } from '../class/question';
import { withBase } from './address';
import { findClaim, loadManifest } from './manifests';
import { questionsOf } from './questions';

/** As in `<Predict>`, a claim implies the first preset that tests it. */
function withPreset(question: Question): Question {
  const { lab, claim, preset } = question;
  if (!lab || !claim) return question;
  return { ...question, preset: findClaim(loadManifest(lab), claim, preset).preset.id };
}

/** Folder by folder, in the sidebar's order. */
export async function pagesInOrder() {
  const pages = (await getCollection('docs')).map(({ id, body = '', data }) => ({
    folder: id.split('/')[0] ?? '',
    order: data.sidebar.order ?? Number.MAX_VALUE,
    title: data.title,
    path: withBase(import.meta.env.BASE_URL, id === 'index' ? '/' : `/${id}/`),
    body,
  }));
  return pages.sort((a, b) => a.folder.localeCompare(b.folder) || a.order - b.order);
}

export async function siteQuestions(): Promise<Question[]> {
  return (await pagesInOrder()).flatMap(({ title, path, body }) =>
    questionsOf(body, { title, path }).map(withPreset),
  );
}
