import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ReviewedEdit } from '../../../src/operations/inventory/edit-server.ts';
import { openDialog } from '../base/dialogs.tsx';
import type { RetryFields } from '../base/ways.ts';
import { type Actions, act, type InputOf } from '../data/requests.ts';
import { counted } from '../format.ts';
import { MissingSecrets } from '../missing-secrets.tsx';
import { Notices } from '../notices.tsx';
import { CopyEffects, Outcome, shortfallOf } from '../outcome.tsx';
import { FileChange, review } from '../review.tsx';
import { BAD, INFO, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Note } from '../ui/layout.tsx';

export type EditInput = Omit<InputOf<Actions['edit']>, 'seal'>;

const LAUNCH_FIELDS = ['command', 'args', 'cwd', 'env', 'url', 'headers'];

const RETRIES = ['project', 'copy', 'all-copies'] as const;
/** These take the inventory's entry to a client, so the edit must be saved first. */
const APPLIED_RETRIES = ['overwrite', 'with-secrets'] as const;

function Headline({
  request,
  edit,
  isOutdated,
}: {
  request: EditInput;
  edit: ReviewedEdit;
  isOutdated: boolean;
}): VNode {
  const { name, outcome, ok, files, copies } = edit;
  if (outcome === 'unchanged')
    return <Note look={ok ? INFO : BAD}>{ok ? 'There is nothing to change.' : `${name} cannot be changed so.`}</Note>;
  if (outcome === 'updated') {
    if (copies.some((copy) => copy.outcome === 'failed'))
      return <Note look={BAD}>{`The change is saved, but ${name} does not run with it. Undo takes it back.`}</Note>;
    const launches = LAUNCH_FIELDS.some((field) => request.entry?.[field] !== undefined);
    if (launches && !shortfallOf(edit) && copies.every((copy) => copy.outcome !== 'restarted'))
      return <Note look={INFO}>{`Changed ${name}. It has not run with the change yet. Probe tries it.`}</Note>;
    return <Outcome result={edit} done={`Changed ${name}`} />;
  }
  if (isOutdated)
    return (
      <Note look={WARN}>Something changed since the preview, so nothing was written. This is the new preview.</Note>
    );
  return <p class="lead">{`This changes ${counted(files.length, 'file')}. Nothing is written yet.`}</p>;
}

interface EditReviewProps {
  request: EditInput;
  first: ReviewedEdit;
  /** What the change means, for the user to read before they agree. */
  explanation?: string;
  onSaved(): void;
  close(): void;
}

function EditReview({ request, first, explanation, onSaved, close }: EditReviewProps): VNode {
  const [edit, setEdit] = useState(first);
  const [failure, setFailure] = useState<string>();
  const isPreview = edit.outcome === 'needs-consent';
  const isSaved = edit.outcome === 'updated';
  const save = async (): Promise<void> => {
    setFailure(undefined);
    const next = await act('edit', { ...request, seal: edit.seal });
    if (next.outcome === 'updated') onSaved();
    setEdit(next);
  };
  const retry = async (fields: RetryFields): Promise<void> => {
    const { client = request.client, project = request.project, all, overwrite, withSecrets } = fields;
    if (overwrite || withSecrets) return review({ action: 'apply', names: [request.name], overwrite, withSecrets });
    if (!(await reviewEdit({ ...request, client, project, all }, explanation))) return;
    onSaved();
    if (!isSaved) close();
  };
  const undo = async (): Promise<void> => {
    await review({ action: 'undo' });
    close();
  };
  const diffs = edit.files.map((file) => <FileChange key={file.file} {...file} />);
  // A stored secret's old value is gone, so a change of nothing else leaves no step to undo.
  const mayUndo = isSaved && edit.files.some(({ secret }) => !secret);
  return (
    <>
      <div class="stack tight" role="status">
        <Headline request={request} edit={edit} isOutdated={edit !== first} />
        <CopyEffects copies={edit.copies} />
      </div>
      {isPreview && explanation && <Note look={INFO}>{explanation}</Note>}
      <Notices notices={edit.notices} retry={retry} retries={isSaved ? [...RETRIES, ...APPLIED_RETRIES] : RETRIES} />
      {isSaved && edit.movedSecrets.length > 0 && (
        <Note look={INFO}>{`These are now kept as secrets: ${edit.movedSecrets.join(', ')}.`}</Note>
      )}
      {isSaved && edit.missingSecrets.length > 0 && <MissingSecrets names={edit.missingSecrets} />}
      {isSaved ? (
        <details>
          <summary>What was written</summary>
          <div class="stack">{diffs}</div>
        </details>
      ) : (
        diffs
      )}
      <div class="dialog-foot">
        <div role="alert">{failure && <Note look={BAD}>{failure}</Note>}</div>
        {mayUndo && (
          <Button icon="undo" onClick={undo} onFailure={setFailure}>
            Undo…
          </Button>
        )}
        <Button onClick={close}>{isPreview ? 'Cancel' : 'Done'}</Button>
        {isPreview && (
          <Button kind="primary" onClick={save} onFailure={setFailure}>
            Save the change
          </Button>
        )}
      </div>
    </>
  );
}

/** Shows an edit's preview or its outcome. Resolves when that is closed, with whether the edit was saved. */
export async function showEdit(request: EditInput, first: ReviewedEdit, explanation?: string): Promise<boolean> {
  let isSaved = first.outcome === 'updated';
  const onSaved = (): void => {
    isSaved = true;
  };
  await openDialog(`Review the change to ${request.name}`, (close) => (
    <EditReview request={request} first={first} explanation={explanation} onSaved={onSaved} close={close} />
  ));
  return isSaved;
}

/** Changes any server where it lives: the diff first and then, on the user's yes, its files and running copies. */
export async function reviewEdit(request: EditInput, explanation?: string): Promise<boolean> {
  return showEdit(request, await act('edit', request), explanation);
}
