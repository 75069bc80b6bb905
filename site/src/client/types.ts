// The shapes of docs/lab-format.md and docs/api.md.

export type Scalar = string | number | boolean;
export type Params = Record<string, string | number>;

interface ParamBase {
  label: string;
  help: string;
  advanced?: boolean;
  only_when?: Params;
}

export interface IntParam extends ParamBase {
  type: 'int';
  default: number;
  min: number;
  max: number;
  unit?: string;
}

export interface ChoiceParam extends ParamBase {
  type: 'choice';
  default: string;
  choices: { value: string; label: string }[];
}

export type Param = IntParam | ChoiceParam;

export interface Preset {
  id: string;
  title: string;
  description: string;
  params: Params;
}

export interface Column {
  key: string;
  label: string;
  type: 'text' | 'number';
  unit?: string | null;
  digits?: number | null;
  help?: string | null;
  detail?: boolean;
  only_when?: Params;
}

export type Formula = (string | number)[][];
export type Condition = string | number | { min?: number; max?: number };

export interface DeclaredClaim {
  id: string;
  text: string;
  when?: Record<string, Condition>;
  /** Without one, the lab's code judges the claim. */
  test?: { metric: string } | null;
}

export interface LiveChart {
  key: string;
  label: string;
}

export interface Manifest {
  id: string;
  title: string;
  summary: string;
  params: Record<string, Param>;
  presets: Preset[];
  columns: Column[];
  chart: LiveChart | null;
  estimates: { seconds: Formula };
  claims: DeclaredClaim[];
}

export interface Row {
  unavailable?: string | null;
  notes?: Record<string, string> | null;
  [column: string]: unknown;
}

export interface Comparison {
  row: string;
  baseline: string;
  metric: string;
  ratio: number;
  low: number;
  high: number;
  pairs: number;
  verdict: 'better' | 'worse' | 'too_close';
}

export interface Claim {
  id: string;
  text: string;
  verdict: 'held' | 'did_not_hold' | 'too_close';
  evidence: string;
}

export interface Axis {
  label: string;
  scale: 'linear' | 'log' | 'percentile';
}

export type Point = [x: number, y: number];

export interface Plot {
  id: string;
  title: string;
  /** The x of a bar is the number of its category. */
  kind?: 'lines' | 'bars';
  x: Axis;
  y: Axis;
  series: { name: string; points: Point[] }[];
}

export interface Span {
  span_id: string;
  parent_id: string | null;
  name: string;
  service: string;
  kind: 'client' | 'server' | 'internal';
  start_us: number;
  duration_us: number;
  attributes: Record<string, Scalar>;
}

/** One sampled call. Parents come before their children. */
export interface Trace {
  trace_id: string;
  row: string;
  spans: Span[];
}

export interface Summary {
  rows: Row[];
  comparisons: Comparison[];
  claims: Claim[];
  plots: Plot[];
  traces: Trace[];
}

export interface Sample {
  name: string;
  t_s: number;
  progress: number;
  phase: 'warmup' | 'measure' | 'sweep';
  [field: string]: unknown;
}

export interface Warning {
  code: string;
  message: string;
}

export interface RunError {
  kind: 'unsupported_host' | 'lab_failed' | 'timeout' | 'internal';
  message: string;
  diagnostics?: string[] | string | null;
}

export type Status = 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';

/** What a run and a recording have in common. */
export interface Result extends Summary {
  lab: string;
  params: Params;
  columns: Column[];
  environment: Record<string, Scalar>;
  warnings: Warning[];
}

/** A real run of one preset, kept with the site. */
export interface Recording extends Result {
  preset: Pick<Preset, 'id' | 'title'>;
  ended_at: string;
}

export interface Run extends Result {
  id: string;
  status: Status;
  shared: boolean;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
  title: string;
  chart: LiveChart | null;
  links: { title: string; url: string }[];
  error: RunError | null;
}

/** Where a run stands in the queue. */
export interface QueuePosition {
  position: number;
  estimate_s: number;
  paused?: boolean;
}

interface EventData {
  queued: QueuePosition;
  shared: Record<string, never>;
  started: { estimate_s: number };
  waiting: { message: string };
  sample: Sample;
  warning: Warning;
  summary: Summary;
  links: Pick<Run, 'links'>;
  end: Pick<Run, 'status' | 'error'>;
}

export type RunEvent = {
  [Type in keyof EventData]: { id: number; type: Type; data: EventData[Type] };
}[keyof EventData];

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
