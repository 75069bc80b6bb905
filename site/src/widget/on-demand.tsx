import type { ComponentType } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** A component whose code is fetched when it is first shown, so that reading does not pay for it. */
export function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let fetched: { Part: ComponentType<Props> | null } | undefined;
  return function OnDemand(props: Props) {
    const [loaded, setLoaded] = useState(fetched);
    useEffect(() => {
      load().then(
        (Part) => setLoaded((fetched ??= { Part })),
        () => setLoaded({ Part: null }),
      );
    }, []);
    if (!loaded) return null;
    if (loaded.Part) return <loaded.Part {...props} />;
    return <p class="rs-field-error">A part of this page did not load. Refresh to try again.</p>;
  };
}
