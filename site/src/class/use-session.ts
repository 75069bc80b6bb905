import { useLayoutEffect, useState } from 'preact/hooks';
import type { Session, SessionState } from '../client/session';

export function useSessionState(session: Session): SessionState {
  const [state, setState] = useState(session.state);
  useLayoutEffect(() => {
    setState(session.state);
    return session.subscribe(setState);
  }, [session]);
  return state;
}
