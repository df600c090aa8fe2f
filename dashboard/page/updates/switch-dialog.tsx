import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { VersionComparison } from '../../../src/operations/versions/comparison.ts';
import type { UpdateResult } from '../../../src/operations/versions/update.ts';
import { openDialog } from '../base/dialogs.tsx';
import { type Actions, act, type InputOf } from '../data/requests.ts';
import { amount, NONE } from '../format.ts';
import { Notices } from '../notices.tsx';
import { CopyEffects, Outcome } from '../outcome.tsx';
import { FileChange } from '../review.tsx';
import { BAD, INFO, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Facts, Note } from '../ui/layout.tsx';
import { Diff } from '../ui/text.tsx';
import { Verdict } from '../ui/verdict.tsx';

type SwitchRequest = InputOf<Actions['update']>;

function ToolDifferences({ before, after, added, changed, removed, diff }: VersionComparison): VNode {
  const both = (field: 'tools' | 'tokens'): string =>
    `${before ? amount(before[field]) : NONE} → ${amount(after[field])}`;
  const names = { Added: added.join(', '), Changed: changed.join(', '), Removed: removed.join(', ') };
  return (
    <>
      <Facts of={{ Tools: both('tools'), Tokens: both('tokens'), ...(before && names) }} />
      {!before && <Note look={INFO}>The present version could not be asked for its tools.</Note>}
      {before && (diff ? <Diff label="Changes to the tools" diff={diff} /> : <p>Its tools are the same.</p>)}
    </>
  );
}

function Headline(result: UpdateResult): VNode {
  const { outcome, package: what, from, to, clients, follows, failsBefore } = result;
  const later = follows ? 'takes later releases by itself' : 'is pinned to that version';
  if (outcome === 'updated')
    return <Outcome result={result} done={`Switched to ${what} ${to}`} next={`It ${later}.`} />;
  if (outcome === 'unchanged') return <Note look={INFO}>{`It runs ${what} ${to ?? 'latest'} already.`}</Note>;
  if (outcome === 'needs-consent') {
    const where = clients.length > 0 ? clients.join(', ') : 'your inventory';
    return (
      <p class="lead">{`This switches ${where} to ${what} ${to}. Afterwards it ${later}. Nothing is changed yet.`}</p>
    );
  }
  const why = failsBefore
    ? `Neither ${to} nor ${from} starts, so the fault is not the release's.`
    : `${what} ${to} does not start.`;
  return <Note look={BAD}>{`${outcome === 'cannot-start' ? why : ''} Nothing was changed.`}</Note>;
}

function Switcher({ request, first, close }: { request: SwitchRequest; first: UpdateResult; close(): void }): VNode {
  const [result, setResult] = useState(first);
  const [failure, setFailure] = useState<string>();
  const { outcome, comparison, diagnosis, files, notices, copies, seal, to } = result;
  const isOffered = outcome === 'needs-consent';
  const agree = async (): Promise<void> => setResult(await act('update', { ...request, agreedTo: seal ?? undefined }));
  return (
    <>
      <div class="stack tight" role="status">
        {isOffered && result !== first && (
          <Note look={WARN}>
            Something changed since the preview, so nothing was switched. This is the new preview.
          </Note>
        )}
        <Headline {...result} />
      </div>
      {diagnosis && <Verdict {...diagnosis} />}
      <Notices notices={notices} />
      <CopyEffects copies={copies} />
      {isOffered && comparison && <ToolDifferences {...comparison} />}
      {isOffered && files.map((file, index) => <FileChange key={index} {...file} />)}
      <div class="dialog-foot">
        <div role="alert">{failure && <Note look={BAD}>{failure}</Note>}</div>
        <Button onClick={close}>{isOffered ? 'Cancel' : 'Done'}</Button>
        {isOffered && <Button kind="primary" onClick={agree} onFailure={setFailure}>{`Switch to ${to}`}</Button>}
      </div>
    </>
  );
}

/** Tries a version on the side and shows how it differs. The user may then switch. `closed` follows the dialog. */
export async function offerSwitch(request: SwitchRequest, closed: () => void): Promise<void> {
  const first = await act('update', request);
  const title = `${first.name}: ${first.from ?? NONE} → ${first.to ?? NONE}`;
  void openDialog(title, (close) => <Switcher request={request} first={first} close={close} />).then(closed);
}
