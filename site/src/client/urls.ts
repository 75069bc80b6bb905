// The addresses of the API and of the pages, and storage keys, all under the site's base path.

const base = import.meta.env.BASE_URL.replace(/\/$/, '');

/** Without `backend`, the API stands beside the site. */
export function apiRoot(backend = base): string {
  return `${backend}/api/v1`;
}

export function labPath(lab: string): string {
  return `${base}/labs/${encodeURIComponent(lab)}/`;
}

/** The lab's page with the preset chosen. Following it starts no run. */
export function presetPath(lab: string, preset: string): string {
  return preset === 'default' ? labPath(lab) : `${labPath(lab)}?${new URLSearchParams({ preset })}`;
}

/** The lab's page with these values in its form. Following it starts no run. */
export function paramsPath(lab: string, params: Record<string, string | number>): string {
  const query = Object.entries(params).map(([name, value]) => [name, String(value)]);
  return `${labPath(lab)}?${new URLSearchParams(query)}`;
}

/** The page of a recording ends in `/`, and its data in `.json`. */
export function recordingPath(lab: string, preset: string, ending: '/' | '.json' = '/'): string {
  return `${base}/recordings/${encodeURIComponent(lab)}/${encodeURIComponent(preset)}${ending}`;
}

/** Two sites may share an origin, each under its own path. */
export function storageKey(name: string): string {
  return `ringside:${base}/${name}`;
}

export function setupPath(): string {
  return `${base}/setup/#running-the-labs`;
}

export function sitePath(path: string): string {
  return base + path;
}

export function exercisesPath(): string {
  return `${base}/exercises/`;
}

export function exercisePath({ id, page }: { id: string; page: string }): string {
  return `${base}${page}#code-${id}`;
}

export function exerciseFilePath(name: string): string {
  return exercisesPath() + name;
}

export function myRunsPath(): string {
  return `${base}/run/`;
}

export function runPath(id: string, vs?: string): string {
  return `${base}/run/?${new URLSearchParams(vs ? { id, vs } : { id })}`;
}

/** The instructor's page, or its projector at a question. */
export function classPath(projector?: string): string {
  return `${base}/class/${projector === undefined ? '' : `?${new URLSearchParams({ projector })}`}`;
}

export function markingPath(assignment: string, task: string, student?: number): string {
  const query = { assignment, task, ...(student && { student: String(student) }) };
  return `${classPath()}?${new URLSearchParams(query)}`;
}

export function myCoursePath(): string {
  return `${base}/me/`;
}

export function printPath(chapter?: string, isKey = false): string {
  return `${base}/print/${chapter ? `?chapter=${chapter}${isKey ? '&key' : ''}` : ''}`;
}

/** An id goes into a request's path, where dots and slashes would name another route. */
export function isRunId(text: string): boolean {
  return /^[\w-]{1,128}$/.test(text);
}

/** Reads a run's id from the id itself or from its permanent link. */
export function runIdFrom(text: string): string | null {
  const id = /[?&]id=([^&#]*)/.exec(text)?.[1] ?? text;
  return isRunId(id.trim()) ? id.trim() : null;
}

/** Other schemes, such as `javascript:`, would run code on a click. */
export function isWebUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
