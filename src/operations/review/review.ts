import { UsageError, UserError } from '../../core/errors.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import type { PinChange } from '../../servers/pins.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { acceptPins, pinChanges } from '../catalog/pins.ts';
import { removeServer } from '../inventory/remove-server.ts';
import { type AdoptRequest, adopt, release } from '../sync/adopt.ts';
import { type ApplyRequest, apply } from '../sync/apply.ts';
import { type ImportPlan, type ImportRequest, importServers } from '../sync/import.ts';
import { sealOf } from '../sync/seal.ts';
import { type UndoPlan, type UndoRequest, undo } from '../sync/undo.ts';

export interface ChangeRequest
  extends Pick<ApplyRequest, 'names' | 'clients' | 'project' | 'overwrite' | 'synced' | 'withSecrets'>,
    Pick<AdoptRequest, 'onlyNew' | 'privately'>,
    Pick<ImportRequest, 'document' | 'renamed'>,
    Pick<UndoRequest, 'skip'> {
  action: 'adopt' | 'release' | 'apply' | 'import' | 'undo' | 'remove';
  /** Whose copy to import, name by name. */
  prefer?: readonly { name: string; choice: string }[];
}

type Request = ChangeRequest & { write: boolean };

function importChosen(context: Context, { prefer = [], ...request }: Request): Promise<Plan> {
  const choices = prefer.length > 0 ? new Map(prefer.map(({ name, choice }) => [name, choice])) : undefined;
  return importServers(context, { ...request, prefer: choices }, 'user');
}

function remove(context: Context, { names = [], clients = [], project, write }: Request): Promise<Plan> {
  const [[name], [client]] = [names, clients];
  if (name === undefined || names.length > 1 || clients.length > 1)
    throw new UsageError('A removal takes one name, and at most one client.');
  // A client's other server of this name is left with a notice, which leads to a removal of its own.
  return removeServer({ ...context, confirm: async () => 'no' }, { name, client, project }, 'user', { write });
}

const ACTIONS = { adopt, release, apply, import: importChosen, undo, remove };

export interface Review {
  plan: Plan & Partial<UndoPlan & ImportPlan>;
  /** Stands for what the plan changes. */
  seal: string;
  /** A write was refused, as it would not have been the one that was previewed. `plan` is the new preview. */
  outdated: boolean;
}

export async function previewChange(context: Context, request: ChangeRequest): Promise<Review> {
  const plan = await ACTIONS[request.action](context, { ...request, write: false });
  return { plan, seal: sealOf(plan), outdated: false };
}

/** Makes a change only if it is still the one whose preview had this seal. */
export function writeChange(context: Context, request: ChangeRequest, seal: string): Promise<Review> {
  return withOwnLock(context.stateDir, async () => {
    const preview = await previewChange(context, request);
    if (preview.seal !== seal) return { ...preview, outdated: true };
    return { ...preview, plan: await ACTIONS[request.action](context, { ...request, write: true }) };
  });
}

/** Accepts a server's changed tools only if they still differ in just the way that was shown. */
export async function acceptShownPins(
  context: Context,
  selector: ServerSelector,
  shownDiff: string,
): Promise<PinChange[]> {
  if ((await pinChanges(context, selector)).some(({ diff }) => diff !== shownDiff)) {
    throw new UserError(
      `The tools of "${selector.name}" have changes besides those shown, so none was accepted. Look at its changes again.`,
    );
  }
  return acceptPins(context, selector);
}
