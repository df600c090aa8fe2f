import type { VNode } from 'preact';
import { Scroller } from './scroller.tsx';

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

/** One file's diff, under that file's name. */
export function FileDiff({ file, diff }: { file: string; diff: string }): VNode {
  return (
    <div class="stack tight">
      <code class="path">{file}</code>
      <Diff label={`Changes to ${file}`} diff={diff} />
    </div>
  );
}
