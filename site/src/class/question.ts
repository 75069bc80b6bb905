/** A `<Predict>` of the pages. The backend knows only its id, and counts of each option's index. */
export interface Question {
  id: string;
  text: string;
  options: string[];
  answer: number;
  page: { title: string; path: string };
  lab?: string;
  preset?: string;
  claim?: string;
}
