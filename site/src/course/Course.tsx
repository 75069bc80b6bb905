import { useMemo, useState } from 'preact/hooks';
import { LinkBox } from '../class/LinkBox';
import { Markdown } from '../class/Markdown';
import { Card, ErrorMessage } from '../class/parts';
import { useAction } from '../class/use-action';
import type { Connection } from '../client/connection';
import type { ClassInfo, ListedRun, MyCourse } from '../client/types';
import { usePolled } from '../widget/use-polled';
import { AssignmentCard, Overview } from './AssignmentCard';
import { PollBox } from './PollBox';
import { studentApi, type StudentApi } from './student-api';
import type { SiteFacts } from './StudentPage';

const PERIOD_MS = 15_000;
const MAX_RUNS = 100;

/** What every part of the page is given. */
export interface Shared {
  student: StudentApi;
  /** Tells this student's unsaved text from another's, in the same tab. */
  who: string;
  site: SiteFacts;
  votes: MyCourse['votes'];
  takesCode: boolean;
  /** Those that an answer may cite. */
  runs: ListedRun[];
  refresh(): void;
}

function AnotherDevice({ student }: Pick<Shared, 'student'>) {
  const [link, setLink] = useState<string>();
  const { act, failure } = useAction();
  const show = (
    <button
      type="button"
      class="rs-button"
      onClick={() => act(async () => setLink(await student.link()))}
    >
      Show my link
    </button>
  );
  return (
    <Card
      title="Another device"
      lead="Your personal link makes any browser you, with your runs, votes and work. Keep it to yourself."
      action={show}
    >
      <ErrorMessage>{failure}</ErrorMessage>
      {link && <LinkBox label="Your personal link" link={link} />}
    </Card>
  );
}

/** The course, for a student who is signed in. */
export function Course(props: {
  connection: Connection;
  site: SiteFacts;
  info: ClassInfo;
  who: string;
}) {
  const { connection, site, info, who } = props;
  const student = useMemo(() => studentApi(connection), []);
  const ask = () => Promise.all([student.course(), connection.api.mine({ limit: MAX_RUNS })]);
  const { value, failure, refresh } = usePolled(ask, PERIOD_MS);
  const stale = <ErrorMessage>{failure && `${failure} This page keeps trying.`}</ErrorMessage>;
  if (!value) return failure ? stale : <p class="rs-muted">Loading your course…</p>;
  const [{ assignments, polls, votes, takes_code: takesCode }, mine] = value;
  const runs = mine.runs.filter(({ status }) => status === 'succeeded');
  const shared = { student, who, site, votes, takesCode, runs, refresh };
  return (
    <>
      {stale}
      <Markdown text={info.description} />
      <Overview assignments={assignments} />
      {polls.length > 0 && (
        <Card title="Polls" lead="These are for the lectures, and carry no points.">
          {polls.map((poll) => (
            <PollBox key={poll.id} {...shared} poll={poll} />
          ))}
        </Card>
      )}
      {assignments
        .filter((each) => each.is_open)
        .map((assignment) => (
          <AssignmentCard key={assignment.id} {...shared} assignment={assignment} />
        ))}
      {info.mode !== 'proxy' && <AnotherDevice student={student} />}
    </>
  );
}
