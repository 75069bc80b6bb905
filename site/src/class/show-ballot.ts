import { h, render } from 'preact';
import type { Connection } from '../client/connection';
import { unsentVote } from '../client/unsent-votes';
import { Ballot } from './Ballot';
import { NO_VOTE, Votes } from './votes';

/** How soon a box that is in view learns of a Clear, or tries an unsent vote again. */
const PERIOD_MS = 10_000;

/** The parts of a Predict box that the stored vote decides. */
export interface Box {
  question: string;
  /** Ticks this option, or none. */
  choose(choice: number | null): void;
  hideAnswer(): void;
}

let votes: Votes | undefined;

function votesOfPage(connection: Connection): Votes {
  if (votes) return votes;
  const created = new Votes(connection);
  const sync = () => document.hidden || void created.sync();
  const hasVotes = () => created.failure !== null || Object.keys(created.stored ?? {}).length > 0;
  setInterval(() => hasVotes() && sync(), PERIOD_MS);
  document.addEventListener('visibilitychange', sync);
  for (const type of ['online', 'focus']) addEventListener(type, sync);
  let role = connection.session.state.info?.you?.role;
  connection.session.subscribe(({ info }) => {
    if (info?.you?.role !== role) void created.sync();
    role = info?.you?.role;
  });
  return (votes = created);
}

/** Shows a box's vote from now on. Returns the function to call when the reader has acted. */
export function showBallot(root: HTMLElement, connection: Connection, box: Box): () => void {
  const votes = votesOfPage(connection);
  const { question } = box;
  let before = NO_VOTE;

  function show() {
    const stored = votes.stored && (votes.stored[question] ?? NO_VOTE);
    const [unsent, { failure }] = [unsentVote(question), votes];
    const retry = () => void votes.sync();
    render(h(Ballot, { connection, question, stored, unsent, failure, retry }), root);
    return { stored, unsent };
  }

  votes.watch(question, () => {
    const { stored, unsent } = show();
    const choice = unsent.choice ?? stored?.choice ?? null;
    if (choice !== null) box.choose(choice);
    else if (stored === NO_VOTE && before !== NO_VOTE) {
      // The instructor has cleared the question, so it is asked afresh.
      box.choose(null);
      box.hideAnswer();
    }
    before = stored ?? NO_VOTE;
  });
  return () => {
    show();
    void votes.sync();
  };
}
