import type { VNode } from 'preact';
import { Scroller } from './layout.tsx';

/** `fromEnd` is for what a program printed, whose last lines say how it ended. */
export { Diff } from '../base/diff.tsx';

export function Output({ label, text, fromEnd }: { label: string; text: string; fromEnd?: boolean }): VNode {
  return (
    <Scroller label={label} kind={fromEnd ? 'output from-end' : 'output'}>
      <pre>{text.trimEnd()}</pre>
    </Scroller>
  );
}
