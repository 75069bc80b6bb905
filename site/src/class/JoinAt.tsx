import { encode } from 'uqr';
import type { ClassInfo } from '../client/types';
import { myCoursePath } from '../client/urls';

const QUIET_MODULES = 4;

/** The address at which students take part, as text and as a QR code. */
export function JoinAt({ info }: { info: ClassInfo }) {
  // With the pages on another host than the backend, the public URL is the backend's, which has them too.
  const url = new URL(info.public_url ? `${info.public_url}/me/` : myCoursePath(), location.href);
  const { data, size } = encode(url.href, { border: QUIET_MODULES });
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : '')),
  );
  const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(url.hostname);
  return (
    <div class="rs-join-at">
      <svg role="img" aria-label={`QR code for ${url.href}`} viewBox={`0 0 ${size} ${size}`}>
        <rect width={size} height={size} fill="#fff" />
        <path d={squares.join('')} fill="#000" shape-rendering="crispEdges" />
      </svg>
      <p>
        Join at <strong>{url.host + url.pathname}</strong>
      </p>
      {isLocal && <p class="rs-muted">Only this machine can open that. Set RINGSIDE_PUBLIC_URL.</p>}
    </div>
  );
}
