// The state of one lab's widget, which its controller changes.
import { UNKNOWN_SESSION, type SessionState } from '../client/session';
import type { Manifest, Progress } from '../client/types';
import { presetParams } from './offer';
import { draftOf, type Draft, type FieldErrors } from './params';
import type { Problem } from './problem';
import type { SavedRun } from './saved-run';
import { INITIAL_WATCH, type WatchState } from './watcher';

export interface LabState {
  /** False in the static HTML, where nothing would answer a click. */
  ready: boolean;
  /** No backend answered when the page loaded. Until a reader asks for a run, that is no problem. */
  noBackend: boolean;
  /** What the backend is doing, until it can accept runs. A start that is pending waits for it. */
  startup: Progress | null;
  /** The manifest built into the page, and then the course's once the backend has answered. */
  manifest: Manifest;
  sessionState: SessionState;
  /** The run that starts once the reader has joined the class. */
  joining: { own: boolean } | null;
  draft: Draft;
  fieldErrors: FieldErrors;
  pending: 'start' | 'cancel' | null;
  problem: Problem | null;
  saved: SavedRun | null;
  watch: WatchState;
}

export function initialLabState(manifest: Manifest, preset: string): LabState {
  return {
    ready: false,
    noBackend: false,
    startup: null,
    manifest,
    sessionState: UNKNOWN_SESSION,
    joining: null,
    draft: draftOf(manifest, presetParams(manifest, manifest, preset)),
    fieldErrors: {},
    pending: null,
    problem: null,
    saved: null,
    watch: INITIAL_WATCH,
  };
}

export function isBusy({ pending, saved }: LabState): boolean {
  return pending !== null || Boolean(saved?.cancelToken);
}

/** The backend has said that it will not run this lab. The instructor may run any that it can. */
export function isRuledOut({ problem, sessionState }: LabState): boolean {
  const isInstructor = sessionState.info?.you?.role === 'instructor';
  return problem?.kind === 'unavailable' || (problem?.kind === 'not_offered' && !isInstructor);
}
