import { h, render } from 'preact';
import { connect } from '../client/connection';
import { currentRole } from '../client/credentials';
import { ApiError, UnreachableError } from '../client/http';
import { Ballot, type BallotProps } from './Ballot';

/** Renders a ballot if there is a class. `choices` is read only once that is known. */
export async function showBallot(
  root: HTMLElement,
  backend: string | undefined,
  choices: () => Omit<BallotProps, 'connection'>,
): Promise<void> {
  // A backend on another origin does not hear of a stranger's prediction.
  if (backend && !currentRole()) return;
  const connection = connect(backend);
  try {
    // A static host answers the first question, and would log an error at the second.
    await connection.api.labs();
    await connection.session.load();
    render(h(Ballot, { connection, ...choices() }), root);
  } catch (error) {
    if (!(error instanceof UnreachableError || error instanceof ApiError)) throw error;
    if (currentRole() !== 'student') return;
    const words = 'Not counted for the class: the backend is not answering.';
    render(h('p', { class: 'rs-muted', role: 'status' }, words), root);
  }
}
