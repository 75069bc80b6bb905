/** What a tab saves of its run, so that a reload resumes it. */
export interface SavedRun {
  runId: string;
  /** Null once the run has ended or this reader has withdrawn. */
  cancelToken: string | null;
  withdrawn: boolean;
  /** The last run before this one that succeeded, to compare with. */
  previousId: string | null;
}

export interface SavedRunStore {
  load(): SavedRun | null;
  /** False where the browser refuses to store it. */
  save(saved: SavedRun | null): boolean;
}

/** A store in `sessionStorage`, which each tab has to itself. */
export function savedRunStore(key: string): SavedRunStore {
  return {
    load() {
      try {
        const saved = JSON.parse(sessionStorage.getItem(key) ?? 'null') as SavedRun | null;
        return typeof saved?.runId === 'string' ? saved : null;
      } catch {
        return null;
      }
    },
    save(saved) {
      try {
        sessionStorage.setItem(key, JSON.stringify(saved));
        return true;
      } catch {
        return false;
      }
    },
  };
}
