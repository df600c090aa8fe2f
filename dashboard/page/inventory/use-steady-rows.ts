import { useEffect } from 'preact/hooks';

/** Longer than it takes to notice a change and hold back a click. */
const REACTION_MS = 700;
/** A pointer that has moved this far was aimed anew. */
const AIMED_PX = 16;

/** Drops a click on a cell or a row that has just taken the place of the one that the pointer was on. */
export function useSteadyRows(): void {
  useEffect(() => {
    let pointer = { x: -1, y: -1 };
    let under: Element | null | undefined;
    let swap: { x: number; y: number; at: number } | undefined;
    const rowAtPointer = (): Element | null | undefined =>
      document.elementFromPoint(pointer.x, pointer.y)?.closest('main :is(td, li)');
    const aim = (event: Event): void => {
      if (event instanceof PointerEvent) pointer = { x: event.clientX, y: event.clientY };
      under = rowAtPointer();
    };
    const observer = new MutationObserver(() => {
      const now = rowAtPointer();
      if (under && now && now !== under) swap = { ...pointer, at: performance.now() };
      under = now;
    });
    const guard = (event: MouseEvent): void => {
      // A key's click goes to the focus, which moves with its row.
      if (!swap || event.detail === 0 || performance.now() - swap.at > REACTION_MS) return;
      if (Math.hypot(event.clientX - swap.x, event.clientY - swap.y) > AIMED_PX) return;
      event.preventDefault();
      event.stopPropagation();
    };
    const ended = new AbortController();
    const options = { capture: true, signal: ended.signal };
    for (const type of ['pointermove', 'pointerdown', 'scroll']) addEventListener(type, aim, options);
    addEventListener('click', guard, options);
    observer.observe(document.body, { childList: true, characterData: true, subtree: true });
    return () => {
      ended.abort();
      observer.disconnect();
    };
  }, []);
}
