import { openDialog } from './dialogs.tsx';

interface Question {
  title: string;
  text: string;
  /** What the agreeing button says. */
  yes: string;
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
          <p class="question">{text}</p>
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
