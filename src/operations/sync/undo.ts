import type { Context } from '../../servers/context.ts';
import type { Change } from '../../sync/engine/ledger.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import { undoJobs } from '../../sync/undo.ts';
import { prepare, type SyncRequest } from './request.ts';

export interface UndoPlan extends Plan {
  /** Null where there was nothing to undo. */
  undoes: Pick<Change, 'action' | 'time'> | null;
}

/** Reverses the latest change that is not yet undone. Each call goes one further back. */
export async function undo(context: Context, { write }: Pick<SyncRequest, 'write'>): Promise<UndoPlan> {
  let latest: Change | undefined;
  const { reading, execute } = prepare(context, { write });
  const plan = await execute('undo', ({ history }) => {
    latest = history.at(-1);
    return latest ? undoJobs(context, latest, new Safeguards(context, reading)) : [];
  });
  return { ...plan, undoes: latest ? { action: latest.action, time: latest.time } : null };
}
