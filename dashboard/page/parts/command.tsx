import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Button } from '../ui/button.tsx';

/** A command to copy into a terminal, below the sentence that says what it is for. */
export function Command({ line, children }: { line: string; children: ComponentChildren }): VNode {
  const [isCopied, setCopied] = useState(false);
  const code = useRef<HTMLElement>(null);
  const copy = (): Promise<void> => navigator.clipboard.writeText(line).then(() => setCopied(true));
  // A browser may refuse the clipboard, and the keyboard can then copy.
  const selectLine = (): unknown => code.current && getSelection()?.selectAllChildren(code.current);
  return (
    <div class="stack tight">
      <p>{children}</p>
      <div class="command-line">
        <code ref={code}>{line}</code>
        <Button kind="ghost" onClick={copy} onFailure={selectLine}>
          {isCopied ? 'Copied' : 'Copy'}
        </Button>
      </div>
    </div>
  );
}
