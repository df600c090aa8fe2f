import type { VNode } from 'preact';
import type { Unapplied } from '../../../src/operations/sync/unapplied.ts';
import { isProblem } from '../../../src/sync/engine/plan.ts';
import { useRead } from '../data/use-read.ts';
import { counted } from '../format.ts';
import { Notices } from '../notices.tsx';
import { review } from '../review.tsx';
import { Button } from '../ui/button.tsx';
import { FileProblems, Loaded, PageHead } from '../ui/layout.tsx';
import { Matrix } from './matrix.tsx';
import { Secrets } from './secrets.tsx';
import { openServerForm } from './server-form.tsx';
import { AddServiceButton } from './service-form.tsx';
import { openExport, openPaste } from './transfer.tsx';
import { Trash } from './trash.tsx';
import { useSteadyRows } from './use-steady-rows.ts';

function PendingBar({ pending, leftOut }: Unapplied): VNode | null {
  const blocked = leftOut.filter(isProblem).length;
  if (pending.length + blocked === 0) return null;
  return (
    <div class="pending-bar">
      <p class="grow" role="status">
        {pending.length > 0 && (
          <>
            <strong>{counted(pending.length, 'change')}</strong> not applied to your clients yet.{' '}
          </>
        )}
        {blocked > 0 &&
          `${counted(blocked, pending.length > 0 ? 'other change' : 'change')} cannot be applied as things stand.`}
      </p>
      <Button kind="primary" onClick={() => review({ action: 'apply' })}>
        Review diff
      </Button>
    </div>
  );
}

export function InventoryPage(): VNode {
  const inventory = useRead('inventory', {});
  const clients = useRead('clients', {});
  const plan = useRead('unapplied', {});
  // What keeps the plan from being made is among the inventory's problems.
  const unapplied = (!plan.error && plan.data) || { pending: [], leftOut: [] };
  useSteadyRows();
  return (
    <>
      <PageHead title="Inventory" lead="Tick who gets each server. No client changes until you apply the diff.">
        <Button onClick={() => review({ action: 'apply' })}>Apply…</Button>
        <Button icon="undo" onClick={() => review({ action: 'undo' })}>
          Undo…
        </Button>
        <Button onClick={() => void openExport()}>Export</Button>
        <Button onClick={() => void openPaste()}>Paste to import</Button>
        <AddServiceButton />
        <Button kind="primary" icon="plus" onClick={() => void openServerForm()}>
          Add server
        </Button>
      </PageHead>
      <Loaded reading={inventory}>
        {(found) => (
          <>
            <FileProblems problems={found.problems} />
            <Notices notices={found.unasked ?? []} />
            <Loaded reading={clients}>
              {(known) => <Matrix inventory={found} clients={known.clients} unapplied={unapplied} />}
            </Loaded>
          </>
        )}
      </Loaded>
      <div class="cards">
        <Secrets />
        <Trash />
      </div>
      <PendingBar {...unapplied} />
    </>
  );
}
