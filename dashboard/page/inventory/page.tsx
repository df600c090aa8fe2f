import type { VNode } from 'preact';
import { useRead } from '../data/use-read.ts';
import { counted } from '../format.ts';
import { review } from '../review.tsx';
import { INFO } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { FileProblems, Loaded, Notes, PageHead } from '../ui/layout.tsx';
import { Matrix } from './matrix.tsx';
import { Secrets } from './secrets.tsx';
import { openServerForm } from './server-form.tsx';
import { AddServiceButton } from './service-form.tsx';
import { openExport, openPaste } from './transfer.tsx';
import { Trash } from './trash.tsx';

function PendingBar({ changes }: { changes: number }): VNode | null {
  if (changes === 0) return null;
  return (
    <div class="pending-bar">
      <p class="grow" role="status">
        <strong>{counted(changes, 'change')}</strong> not applied to your clients yet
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
  const { pending = [] } = useRead('unapplied', {}).data ?? {};
  return (
    <>
      <PageHead title="Inventory" lead="Tick who gets each server. No client changes until you apply the diff.">
        <Button onClick={() => review({ action: 'apply' })}>Apply…</Button>
        <Button icon="undo" onClick={() => review({ action: 'undo' })}>
          Undo…
        </Button>
        <Button onClick={() => void openExport(clients.data?.clients ?? [])}>Export</Button>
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
            <Notes look={INFO} texts={found.omitted} />
            <Loaded reading={clients}>
              {(known) => <Matrix inventory={found} clients={known.clients} pending={pending} />}
            </Loaded>
          </>
        )}
      </Loaded>
      <div class="cards">
        <Secrets />
        <Trash />
      </div>
      <PendingBar changes={pending.length} />
    </>
  );
}
