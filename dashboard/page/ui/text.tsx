import type { VNode } from 'preact';
import { Scroller } from './layout.tsx';

/** `fromEnd` is for what a program printed, whose last lines say how it ended. */
export function Output({ label, text, fromEnd }: { label: string; text: string; fromEnd?: boolean }): VNode {
  return (
    <Scroller label={label} kind={fromEnd ? 'output from-end' : 'output'}>
      <pre>{text.trimEnd()}</pre>
    </Scroller>
  );
}

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'range' };

export function Diff({ label, diff }: { label: string; diff: string }): VNode {
  const lines = diff.replace(/^--- .*\n\+\+\+ .*\n/, '').split('\n');
  return (
    <Scroller label={label} kind="output diff">
      <pre>
        {lines.map((line, index) => (
          <span key={index} class={LINE_KINDS[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
    </Scroller>
  );
}
