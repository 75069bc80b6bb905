import type { ComponentType } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** A component whose code is fetched when it is first shown, since most readers never see it. */
export function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  return function OnDemand(props: Props) {
    const [loaded, setLoaded] = useState<{ Part: ComponentType<Props> | null }>();
    useEffect(() => {
      load().then(
        (Part) => setLoaded({ Part }),
        () => setLoaded({ Part: null }),
      );
    }, []);
    if (!loaded) return null;
    if (loaded.Part) return <loaded.Part {...props} />;
    return <p class="rs-field-error">A part of this page did not load. Refresh to try again.</p>;
  };
}
