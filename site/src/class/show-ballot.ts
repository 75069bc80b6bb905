import { h, render } from 'preact';
import { connect } from '../lab/connection';
import { Refusal, Unreachable } from '../lab/http';
import { Ballot, type BallotProps } from './Ballot';
import { heldRole } from './credentials';

/** Shows nothing where there is no class. `choices` is read once that is known. */
export async function showBallot(
  root: HTMLElement,
  backend: string | undefined,
  choices: () => Omit<BallotProps, 'connection'>,
): Promise<void> {
  // A backend on another origin does not hear of a stranger's prediction.
  if (backend && !heldRole()) return;
  const connection = connect(backend);
  try {
    // A static host answers the first question, and would log an error at the second.
    await connection.api.labs();
    await connection.membership.know();
    render(h(Ballot, { connection, ...choices() }), root);
  } catch (error) {
    if (!(error instanceof Unreachable || error instanceof Refusal)) throw error;
    if (heldRole() !== 'student') return;
    const words = 'Not counted for the class: the backend is not answering.';
    render(h('p', { class: 'rs-muted', role: 'status' }, words), root);
  }
}
