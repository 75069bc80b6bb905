import { useLayoutEffect, useState } from 'preact/hooks';
import type { Membership, Standing } from './membership';

export function useStanding(membership: Membership): Standing {
  const [standing, setStanding] = useState(membership.standing);
  useLayoutEffect(() => {
    setStanding(membership.standing);
    return membership.subscribe(setStanding);
  }, [membership]);
  return standing;
}
