import type { ComponentChildren, VNode } from 'preact';

interface ScrollerProps {
  label: string;
  kind?: string;
  children: ComponentChildren;
}

/** What may be larger than its place, and so must be reachable by keyboard. */
export function Scroller({ label, kind = '', children }: ScrollerProps): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus.
    <figure class={`scroller ${kind}`} aria-label={label} tabIndex={0}>
      {children}
    </figure>
  );
}
