// The shapes of the class routes of docs/api.md, and the build's list of questions.
import type { Params } from '../lab/types';

export type Role = 'student' | 'instructor';

export interface ClassInfo {
  mode: 'open' | 'code' | 'proxy';
  title: string | null;
  paused: boolean;
  you: { role: Role; name: string | null } | null;
}

export interface QueuedRun {
  id: string;
  lab: string;
  title: string;
  params: Params;
  status: 'queued' | 'running';
  position: number | null;
  estimate_s: number | null;
  priority: boolean;
  shared: boolean;
  callers: number;
  /** The first few callers. */
  names: string[];
}

export interface Queue {
  paused: boolean;
  slots: number;
  students: number;
  runs: QueuedRun[];
}

export interface Student {
  id: number;
  name: string;
  joined_at: string;
  runs: number;
}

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
