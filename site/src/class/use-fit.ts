import { useLayoutEffect, useRef } from 'preact/hooks';

const STEP = 0.04;
const SMALLEST = 0.5;

/** A ref for a box of fixed height. Its `--rs-fit` shrinks until its content fits. */
export function useFit() {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return undefined;
    const fit = () => {
      for (let scale = 1; scale >= SMALLEST; scale -= STEP) {
        box.style.setProperty('--rs-fit', String(scale));
        const tables = [...box.querySelectorAll('.rs-scroll')];
        const isWhole = tables.every((each) => each.scrollWidth <= each.clientWidth);
        if (isWhole && box.scrollHeight <= box.clientHeight) return;
      }
    };
    const [changes, sizes] = [new MutationObserver(fit), new ResizeObserver(fit)];
    changes.observe(box, { childList: true, subtree: true });
    sizes.observe(box);
    return () => [changes, sizes].forEach((observer) => observer.disconnect());
  }, []);
  return ref;
}
