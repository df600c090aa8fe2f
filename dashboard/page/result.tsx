import { openDialog } from './base/dialogs.tsx';
import { Notices } from './notices.tsx';
import { CopyEffects, Outcome, type Result, shortfallOf } from './outcome.tsx';
import { announce } from './ui/toasts.tsx';

/** Tells of a change that had no preview: in passing if all went well, and otherwise in a dialog. */
export async function showResult(result: Result, done: string): Promise<void> {
  const { files, notices, copies = [] } = result;
  if (notices.length === 0 && !shortfallOf(result)) return void announce(`${done}.`);
  const isFruitless = files.length === 0 && result.ok === false;
  await openDialog(
    'What happened',
    () => (
      <>
        <Outcome result={result} done={isFruitless ? undefined : done} />
        <Notices notices={notices} />
        <CopyEffects copies={copies} />
      </>
    ),
    'narrow',
  );
}
