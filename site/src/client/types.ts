// The API's types, under the site's names. schema.d.ts is generated from the backend's models.
import type { components } from './schema';

export type Schemas = components['schemas'];

export type Scalar = Schemas['Fact'];
export type Params = Schemas['Params'];
export type IntParam = Schemas['IntParam'];
export type ChoiceParam = Schemas['ChoiceParam'];
export type Param = IntParam | ChoiceParam;
export type Preset = Schemas['Preset'];
export type Column = Schemas['Column'];
export type Formula = Schemas['Formula'];
export type DeclaredClaim = Schemas['DeclaredClaim'];
export type Condition = NonNullable<DeclaredClaim['when']>[string];
export type LiveChart = Schemas['Chart'];
export type Manifest = Omit<Schemas['Lab'], 'available' | 'reason' | 'requires' | 'limits'>;

export type Comparison = Schemas['Comparison'];
export type Claim = Schemas['Claim'];
export type Axis = Schemas['Axis'];
export type Point = Schemas['Series']['points'][number];
export type Plot = Schemas['Plot'];
export type Span = Schemas['Span'];
export type Trace = Schemas['Trace'];
export type Summary = Schemas['RunSummary'];
export type Row = Schemas['Row'];
export type Sample = Schemas['Sample'];
export type Warning = Schemas['RunWarning'];
export type RunError = Schemas['RunError'];
export type Status = Schemas['Status'];
export type Run = Schemas['Run'];
export type QueuePosition = Schemas['Queued'];
export type RunEvent = Schemas['PolledEvent'];

export type ClassInfo = Schemas['ClassState'];
export type Role = Schemas['Identity']['role'];
export type Queue = Schemas['Queue'];
export type QueuedRun = Schemas['QueuedRun'];
export type Student = Schemas['Student'];

/** What a run and a recording have in common. */
export type Result = Summary & Pick<Run, 'lab' | 'params' | 'columns' | 'environment' | 'warnings'>;

/** A real run of one preset, kept with the site. */
export interface Recording extends Result {
  preset: Pick<Preset, 'id' | 'title'>;
  ended_at: string;
}
