import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Review } from '../../src/operations/review/review.ts';
import type { ChangeName } from '../../src/sync/engine/labels.ts';
import { isProblem, type Notice, type PlannedFile, unreadPoliciesText } from '../../src/sync/engine/plan.ts';
import { openDialog } from './base/dialogs.tsx';
import type { RetryFields } from './base/ways.ts';
import { CopyChoice } from './copy-choice.tsx';
import { type Actions, act, type InputOf } from './data/requests.ts';
import { useWork } from './data/use-work.ts';
import { counted, moment } from './format.ts';
import { MissingSecrets } from './missing-secrets.tsx';
import { Notices } from './notices.tsx';
import { CopyEffects, Outcome } from './outcome.tsx';
import { BAD, INFO, WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Note } from './ui/layout.tsx';
import { Diff } from './ui/text.tsx';

type Request = InputOf<Actions['preview']>;

interface Step {
  request: Request;
  review: Review;
}

const VERBS = { adopt: 'Adopt', release: 'Release', apply: 'Apply', import: 'Import', undo: 'Undo', remove: 'Remove' };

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

const placesOf = (files: readonly PlannedFile[]): string =>
  new Intl.ListFormat('en').format(new Set(files.map(({ client }) => client ?? 'your inventory')));

function previewText({ request, review: { plan } }: Step): string {
  const { files, undoes, notices } = plan;
  const hasProblems = notices.some(isProblem);
  if (undoes && request.skip)
    return `Skipping keeps ${changeName(undoes)} as it is, and strikes it from the history. No file changes.`;
  if (undoes && files.length === 0)
    return `Nothing of ${changeName(undoes)} can be restored now. Skip it to reach the changes before it.`;
  if (files.length === 0)
    return hasProblems || notices.some(({ kind }) => kind === 'skipped')
      ? 'Nothing can be changed as things stand, for the reasons below.'
      : 'There is nothing to change.';
  const rest = `${hasProblems ? ' The rest cannot be done, for the reasons below.' : ''} Nothing is written yet.`;
  if (request.action === 'remove')
    return `This takes the server “${request.names?.[0]}” out of ${placesOf(files)}. Its supervised copies there stop, and the trash keeps it.${rest}`;
  return `${undoes ? `Undoing ${changeName(undoes)}` : 'This'} changes ${counted(files.length, 'file')}.${rest}`;
}

function Heading({ request, review }: Step): VNode {
  const { plan, outdated } = review;
  const { files, written, undoes, earlier } = plan;
  if (outdated)
    return (
      <Note look={WARN}>Something changed since the preview, so nothing was written. This is the new preview.</Note>
    );
  if (undoes === null && files.length === 0) return <Note look={INFO}>There is nothing to undo.</Note>;
  if (!written) return <p class="lead">{previewText({ request, review })}</p>;
  if (undoes && request.skip) {
    const next = earlier ? `The next undo takes back ${changeName(earlier)}.` : 'There is no earlier change.';
    return <Note look={INFO}>{`Skipped ${changeName(undoes)}. ${next}`}</Note>;
  }
  if (request.action === 'remove' && files.length > 0)
    return <Outcome result={plan} done={`Moved ${request.names?.[0]} from ${placesOf(files)} to the trash`} />;
  const reachesClients = files.some(({ client }) => client !== null);
  const next = reachesClients ? 'Running clients see it when they reconnect or restart.' : 'No client has changed yet.';
  return <Outcome result={plan} next={next} />;
}

function retried(request: Request, fields: RetryFields): Request {
  const { names = request.names, client, project, synced, withSecrets = [], overwrite = [], renamed = [] } = fields;
  return {
    ...request,
    names,
    ...(client && { clients: [client] }),
    // Whoever asks for a project's file means it even if git tracks it, as at the command line.
    ...(project && { project, synced: request.synced ?? 'project' }),
    ...(synced && { synced }),
    withSecrets: [...(request.withSecrets ?? []), ...withSecrets],
    overwrite: [...(request.overwrite ?? []), ...overwrite],
    renamed: [...(request.renamed ?? []), ...renamed],
  };
}

/** Differing copies have a question of their own, and a server cannot be opened before it exists. */
function shownNotices({ notices, files, written }: Review['plan']): Notice[] {
  return notices
    .filter(({ kind }) => files.length === 0 || kind !== 'unchanged')
    .filter(({ ways = [] }) => written || !ways.some(({ kind }) => kind === 'prefer'))
    .map((item) => ({ ...item, ways: item.ways?.filter(({ kind }) => kind !== (written ? 'prefer' : 'edit')) }));
}

function Reviewer({ first, agreed, close }: { first: Step; agreed: string[]; close(): void }): VNode {
  const [step, setStep] = useState(first);
  const [earlier, setEarlier] = useState<Request[]>([]);
  // A name leaves the plan's disagreements once a copy is chosen, and the choice must stay open.
  const [disagreements, setDisagreements] = useState(first.review.plan.disagreements ?? []);
  const [failure, setFailure] = useState<string>();
  const choosing = useWork(setFailure);
  const { request, review } = step;
  const { plan, seal } = review;
  const top = useRef<HTMLDivElement>(null);
  // What became of a change stands above its diffs, which the user may have scrolled down.
  useLayoutEffect(
    () => top.current?.closest('dialog')?.scrollTo(0, 0),
    [plan.written, earlier.length, review.outdated],
  );
  const go = (next: Step): void => {
    setFailure(undefined);
    setStep(next);
    if (!next.request.prefer?.length && !next.review.plan.written)
      setDisagreements(next.review.plan.disagreements ?? []);
  };
  const preview = async (next: Request, trail: Request[]): Promise<void> => {
    go({ request: next, review: await act('preview', next, agreed) });
    setEarlier(trail);
  };
  const onward = (next: Request): Promise<void> => preview(next, [...earlier, request]);
  const write = async (): Promise<void> => go({ request, review: await act('write', { ...request, seal }, agreed) });
  const choose = (name: string, choice: string): Promise<void> => {
    const others = request.prefer?.filter((one) => one.name !== name) ?? [];
    return choosing.start(() =>
      preview({ ...request, prefer: choice ? [...others, { name, choice }] : others }, earlier),
    );
  };

  const hasChanges = plan.files.length > 0;
  const missing = ((plan.written || !hasChanges) && plan.missingSecrets) || [];
  // Where a later change waits, it is the one that would be skipped, and its own notice offers that.
  const waits = plan.notices.some(({ ways = [] }) => ways.some(({ kind }) => kind === 'skip-undo'));
  const mayWrite = !plan.written && (hasChanges || Boolean(plan.undoes && (request.skip || waits)));
  const isStuck = plan.written ? plan.outcome === 'stalled' : !plan.ok || !hasChanges;
  const maySkip = Boolean(plan.undoes) && !request.skip && isStuck && !waits;
  const back = earlier.at(-1);
  const button = (text: string, onClick: () => unknown, kind?: 'primary' | 'danger'): VNode => (
    <Button key={text} kind={kind} onClick={onClick} onFailure={setFailure}>
      {text}
    </Button>
  );
  return (
    <>
      <div ref={top} class="stack tight" role="status">
        <Heading {...step} />
        <CopyEffects copies={plan.copies ?? []} />
      </div>
      {missing.length > 0 && <MissingSecrets names={missing} />}
      {!plan.written &&
        disagreements.map((one) => (
          <CopyChoice
            key={one.name}
            disagreement={one}
            chosen={request.prefer?.find(({ name }) => name === one.name)?.choice ?? ''}
            onChoose={(choice) => choose(one.name, choice)}
          />
        ))}
      <Notices
        notices={shownNotices(plan)}
        retry={(fields) => onward(retried(request, fields))}
        afterAction={() => plan.written || preview(request, earlier)}
      />
      {unreadPoliciesText(plan) && <Note look={INFO}>{unreadPoliciesText(plan)}</Note>}
      {plan.files.map((file) => (
        <FileChange key={file.file} {...file} />
      ))}
      <div class="dialog-foot">
        <div role="alert">{failure && <Note look={BAD}>{failure}</Note>}</div>
        {back && !plan.written && button('Back', () => preview(back, earlier.slice(0, -1)))}
        {maySkip && button('Skip this change…', () => onward({ action: 'undo', skip: true }))}
        {hasChanges &&
          plan.written &&
          request.action !== 'undo' &&
          button('Undo…', () => preview({ action: 'undo' }, []))}
        {plan.written &&
          plan.earlier &&
          plan.outcome !== 'stalled' &&
          button('Undo the one before…', () => preview({ action: 'undo' }, []))}
        {button(mayWrite ? 'Cancel' : 'Done', close)}
        {mayWrite &&
          button(
            request.skip ? 'Skip' : VERBS[request.action],
            () => choosing.isBusy || write(),
            request.action === 'remove' ? 'danger' : 'primary',
          )}
      </div>
    </>
  );
}

/** Shows what a change to clients' files would do. The user may then write it, and undo it. Resolves once it is shown. */
export async function review(request: Request, onClosed?: () => void): Promise<void> {
  const agreed: string[] = [];
  const first = { request, review: await act('preview', request, agreed) };
  void openDialog('Review changes', (close) => <Reviewer first={first} agreed={agreed} close={close} />).then(onClosed);
}
