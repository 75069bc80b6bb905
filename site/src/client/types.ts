// The API's types, which schema.d.ts has from the backend's models, and the few that the site adds.
import type * as api from './schema';

export type * from './schema';
export type {
  Chart as LiveChart,
  ClassState as ClassInfo,
  Fact as Scalar,
  PolledEvent as RunEvent,
  Queued as QueuePosition,
  RunSummary as Summary,
  RunWarning as Warning,
} from './schema';

export type Param = api.IntParam | api.ChoiceParam;
export type Condition = api.Value | api.Range;
export type Manifest = Omit<
  api.Lab,
  'available' | 'reason' | 'absent_presets' | 'absent_rows' | 'requires' | 'limits'
>;
export type Point = api.Series['points'][number];
export type Role = api.Identity['role'];

/** What a run and a recording have in common. */
export type Result = Omit<api.RunSummary, 'longer' | 'vary'> &
  Pick<api.Run, 'lab' | 'params' | 'columns' | 'environment' | 'warnings'>;

/** A real run of one preset, kept with the site. */
export interface Recording extends Result {
  preset: Pick<api.Preset, 'id' | 'title'>;
  ended_at: string;
}
