import { useEffect, useState } from 'preact/hooks';

/** The whole seconds that are left until a moment, counted down. Null if there is none. */
export function useCountdown(untilMs: number | null | undefined): number | null {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (!untilMs) return undefined;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, [untilMs]);
  return untilMs ? Math.max(0, Math.ceil((untilMs - Date.now()) / 1000)) : null;
}
