import { useState } from 'preact/hooks';
import { Card } from '../class/parts';
import type { Question } from '../class/question';
import { useSessionState } from '../class/use-session';
import type { Connection } from '../client/connection';
import { isToken, loadCredential } from '../client/credentials';
import type { ClassInfo } from '../client/types';
import { classPath } from '../client/urls';
import { JoinForm } from '../widget/JoinForm';
import { Notice } from '../widget/Notice';
import { onDemand } from '../widget/on-demand';
import { SessionStatus } from '../widget/SessionStatus';
import { usePolled } from '../widget/use-polled';

const Course = onDemand(async () => (await import('./Course')).Course);

const PERIOD_MS = 60_000;
const WAYS_IN = {
  open: 'This site has no class to join. If you have a personal link, open that.',
  roster: 'Open the personal link that your instructor sent you.',
  proxy: 'Sign in through your institution. If you have, you are not on this class’s roster.',
};

/** What the page needs to know of the built site. */
export interface SiteFacts {
  questions: Question[];
  /** The address of each, by its id. */
  exercises: Record<string, string>;
}

interface Props {
  connection: Connection;
  site: SiteFacts;
  /** From the personal link that opened the page. */
  token: string | null;
}

/** Resolves to why the link was not used, or to null. */
async function followLink({ http, session }: Connection, token: string): Promise<string | null> {
  const here = (await session.load()).you;
  const info = isToken(token) ? await http.json<ClassInfo>('/class', { bearer: token }) : null;
  if (info?.you?.role !== 'student')
    return 'It is cut short, or has been replaced. Ask your instructor.';
  if (here && here.role !== 'student')
    return `This browser is the ${here.role}’s. Use a private window.`;
  const isOther = here && loadCredential('student') !== token;
  if (isOther && !confirm(`This browser is ${here.name}. Switch to ${info.you.name}?`)) return null;
  session.signIn('student', token, info);
  return null;
}

function WayIn({ connection, info }: { connection: Connection; info: ClassInfo }) {
  if (info.you) {
    return (
      <p>
        This is where a student sees their work. Yours is the <a href={classPath()}>class page</a>.
      </p>
    );
  }
  if (info.mode !== 'code') return <p class="rs-empty">{WAYS_IN[info.mode]}</p>;
  return (
    <Card
      title="Sign in"
      lead="If you have a personal link, or have joined on another device, use the link instead."
    >
      <JoinForm id="join" connection={connection} action="Join" />
    </Card>
  );
}

/** Signs the student in, and then shows their course. */
export function StudentPage({ connection, site, token }: Props) {
  const [link] = useState({ token, problem: null as string | null });
  const { value: isLoaded, failure } = usePolled(async () => {
    // A static host answers this request, and would log an error at any other.
    await connection.api.labs();
    if (link.token !== null) link.problem = await followLink(connection, link.token);
    link.token = null;
    await connection.session.refresh();
    return true;
  }, PERIOD_MS);
  const sessionState = useSessionState(connection.session);
  const { info } = sessionState;
  const { who } = connection.session;
  return (
    <div class="rs-class" tabIndex={-1} data-focus-home>
      {link.problem && (
        <Notice tone="error" title="That link did not sign you in">
          <p>{link.problem}</p>
        </Notice>
      )}
      {!isLoaded && <p class="rs-muted">{failure ?? 'Asking the backend…'}</p>}
      {isLoaded && info && (
        <>
          {info.you && <SessionStatus sessionState={sessionState} session={connection.session} />}
          {info.you?.role === 'student' ? (
            <Course key={who} {...{ connection, site, info, who }} />
          ) : (
            <WayIn {...{ connection, info }} />
          )}
        </>
      )}
    </div>
  );
}
