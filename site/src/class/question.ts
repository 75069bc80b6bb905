/** A course's poll, or a `<Predict>` of the pages, of which the backend knows only the id. */
export interface Question {
  id: string;
  text: string;
  options: string[];
  /** Null for a course's poll of opinions. */
  answer: number | null;
  page: { title: string; path: string };
  lab?: string;
  preset?: string;
  claim?: string;
}
