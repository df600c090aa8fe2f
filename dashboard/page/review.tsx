import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { listFirst } from '../../src/core/listing.ts';
import type { ImportPlan } from '../../src/operations/sync/import.ts';
import type { Review } from '../../src/operations/sync/review.ts';
import type { ChangeName } from '../../src/sync/engine/labels.ts';
import { type Notice, type NoticeKind, type PlannedFile, unreadPoliciesText } from '../../src/sync/engine/plan.ts';
import { openDialog } from './base/dialogs.tsx';
import { type Actions, act, type InputOf } from './data/requests.ts';
import { counted, moment } from './format.ts';
import { MissingSecrets } from './missing-secrets.tsx';
import { BAD, GOOD, INFO, type Look, WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Note } from './ui/layout.tsx';
import { Diff } from './ui/text.tsx';

type Request = InputOf<Actions['preview']>;

const VERBS = { adopt: 'Adopt', release: 'Release', apply: 'Apply', import: 'Import', undo: 'Undo' };
const NOTICE_LOOKS: Record<NoticeKind, Look> = {
  failed: BAD,
  refused: BAD,
  conflict: WARN,
  skipped: INFO,
  note: INFO,
  unchanged: INFO,
};

const MAX_NAMED = 8;

/** What is said of many entries is said once. */
export function Notices({ notices }: { notices: readonly Notice[] }): VNode[] {
  const groups = new Map<string, Notice & { subjects: Set<string> }>();
  for (const notice of notices) {
    const group = groups.get(notice.message) ?? { ...notice, subjects: new Set<string>() };
    group.subjects.add([notice.name, notice.client].filter(Boolean).join(' in '));
    groups.set(notice.message, group);
  }
  return [...groups.values()].map(({ kind, message, subjects }) => (
    <Note key={message} look={NOTICE_LOOKS[kind]}>
      <strong class="capital">{kind}</strong>
      {` ${listFirst([...subjects], MAX_NAMED)}`.trimEnd()}: {message}
    </Note>
  ));
}

export function FileChange({ file, client, diff }: PlannedFile): VNode {
  if (client === null && diff === '')
    return <Note look={INFO}>{`The missing launcher ${file} is installed again.`}</Note>;
  return (
    <div class="stack tight">
      <h3>
        {client ?? 'Your inventory'} <code class="path">{file}</code>
      </h3>
      <Diff label={`Changes to ${file}`} diff={diff} />
    </div>
  );
}

const changeName = ({ action, time, summary }: ChangeName): string => `the ${action} of ${moment(time)} (${summary})`;

function Outcome({ plan, outdated }: Review): VNode {
  const { files, written, undoes, action } = plan;
  if (outdated)
    return (
      <Note look={WARN}>Something changed since the preview, so nothing was written. This is the new preview.</Note>
    );
  if (undoes === null && files.length === 0) return <Note look={INFO}>There is nothing to undo.</Note>;
  if (undoes && files.length === 0 && !written)
    return <p class="lead">{`Nothing of ${changeName(undoes)} can be restored. Undo goes past it.`}</p>;
  if (files.length === 0)
    return <Note look={INFO}>{written ? 'Nothing was changed.' : 'There is nothing to change.'}</Note>;
  if (written) {
    const next =
      action === 'import' ? 'No client has changed yet.' : 'Running clients see it when they reconnect or restart.';
    return <Note look={GOOD}>{`Changed ${counted(files.length, 'file')}. ${next}`}</Note>;
  }
  const undone = undoes ? `Undoing ${changeName(undoes)}` : 'This';
  return <p class="lead">{`${undone} changes ${counted(files.length, 'file')}. Nothing is written yet.`}</p>;
}

interface Step {
  request: Request;
  review: Review;
}

function Reviewer({ first, agreed, close }: { first: Step; agreed: string[]; close(): void }): VNode {
  const [{ request, review }, setStep] = useState(first);
  const [failure, setFailure] = useState<string>();
  const { plan, seal } = review;
  const go = (step: Step): void => {
    setFailure(undefined);
    setStep(step);
  };
  const preview = async (next: Request): Promise<void> =>
    go({ request: next, review: await act('preview', next, agreed) });
  const write = async (): Promise<void> => go({ request, review: await act('write', { ...request, seal }, agreed) });
  const hasChanges = plan.files.length > 0;
  const missing = ((plan.written || !hasChanges) && (plan as Partial<ImportPlan>).missingSecrets) || [];
  // An undo that restores nothing must still be taken, to get past it.
  const mayWrite = !plan.written && (hasChanges || Boolean(plan.undoes));
  const mayForce = request.action === 'apply' && !request.force && plan.notices.some(({ kind }) => kind === 'conflict');
  return (
    <>
      <div role="status">
        <Outcome {...review} />
      </div>
      {missing.length > 0 && <MissingSecrets names={missing} />}
      <Notices notices={plan.notices.filter(({ kind }) => !hasChanges || kind !== 'unchanged')} />
      {unreadPoliciesText(plan) && <Note look={INFO}>{unreadPoliciesText(plan)}</Note>}
      {plan.files.map((file) => (
        <FileChange key={file.file} {...file} />
      ))}
      <div class="dialog-foot">
        <div role="alert">{failure && <Note look={BAD}>{failure}</Note>}</div>
        {mayForce && !plan.written && (
          <Button kind="danger" onClick={() => preview({ ...request, force: true })} onFailure={setFailure}>
            Preview overwriting conflicts
          </Button>
        )}
        {hasChanges && plan.written && request.action !== 'undo' && (
          <Button icon="undo" onClick={() => preview({ action: 'undo' })} onFailure={setFailure}>
            Undo…
          </Button>
        )}
        <Button onClick={close}>{mayWrite ? 'Cancel' : 'Done'}</Button>
        {mayWrite && (
          <Button kind="primary" onClick={write} onFailure={setFailure}>
            {VERBS[request.action]}
          </Button>
        )}
      </div>
    </>
  );
}

/** Shows what a change to clients' files would do. The user may then write it, and undo it. */
export async function review(request: Request): Promise<void> {
  const agreed: string[] = [];
  const first = { request, review: await act('preview', request, agreed) };
  void openDialog('Review changes', (close) => <Reviewer first={first} agreed={agreed} close={close} />);
}
