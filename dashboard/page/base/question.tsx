import type { VNode } from 'preact';
import { openDialog } from './dialogs.tsx';
import { FileDiff } from './diff.tsx';

interface Question {
  title: string;
  text: string;
  /** What the agreeing button says. */
  yes: string;
}

/** One file's part of a unified diff. */
const FILE_DIFF = /^(--- .*\n\+\+\+ .*\n@@ .*(?:\n[ +\\@-].*)*)/m;

/** An operation's question may hold the diffs of what it would write. */
function QuestionText({ text }: { text: string }): VNode[] {
  return text.split(FILE_DIFF).flatMap((part, index) => {
    if (index % 2 === 0)
      return part.trim() ? (
        <p key={index} class="question">
          {part.replace(/^\n+|\n+$/g, '')}
        </p>
      ) : (
        []
      );
    const file = part.split('\n')[1]?.slice('+++ '.length) ?? '';
    return <FileDiff key={index} file={file} diff={part} />;
  });
}

/** The focus starts on Close, so a stray Enter never agrees. */
export async function ask({ title, text, yes }: Question): Promise<boolean> {
  let isAgreed = false;
  await openDialog(
    title,
    (close) => {
      const agree = (): void => {
        isAgreed = true;
        close();
      };
      return (
        <>
          <QuestionText text={text} />
          <div class="dialog-foot">
            <button type="button" class="button" onClick={close}>
              Cancel
            </button>
            <button type="button" class="button primary" onClick={agree}>
              {yes}
            </button>
          </div>
        </>
      );
    },
    'narrow',
  );
  return isAgreed;
}
