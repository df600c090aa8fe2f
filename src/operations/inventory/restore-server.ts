import { type ConfigDocument, Verbatim } from '../../../plugins/formats/index.ts';
import { UserError } from '../../core/errors.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { Blocked } from '../../core/ways.ts';
import { checkServerName, readEntries } from '../../inventory/entries.ts';
import { type Trashed, writeTrash } from '../../inventory/trash.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { namesOf } from '../../servers/select.ts';
import { restoreJob } from '../../sync/edit/removed.ts';
import { editInventory } from '../../sync/edit-inventory.ts';
import type { Plan, PlannedFile } from '../../sync/engine/plan.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import { withOwnLock } from '../../system/locks.ts';
import { takeEffect } from '../supervision/take-effect.ts';
import { asOneChange } from '../sync/one-change.ts';
import { type Prepared, prepare } from '../sync/request.ts';
import type { MoveResult } from './remove-server.ts';
import { stillTrashed } from './trash.ts';

async function restoreToInventory(
  { stateDir }: Context,
  { name, removal }: Trashed,
  newName: string,
): Promise<PlannedFile> {
  if (readEntries(stateDir).has(newName)) {
    throw new Blocked(`"${newName}" is in the inventory already.`, { kind: 'restore-as' });
  }
  const { value, source = JSON.stringify(value) } = removal;
  const { file, backup } = await editInventory(stateDir, (config: ConfigDocument) =>
    newName === name ? config.revert(removal) : config.set(['servers', newName], new Verbatim(value, source)),
  );
  return { file, client: null, entries: [{ name: newName, project: null, verb: 'add' }], diff: '', backup };
}

/** An entry that `apply` wrote comes back to a client that the inventory then lists again. */
async function admitClients({ stateDir }: Context, name: string, back: readonly Trashed[]): Promise<void> {
  const { clients } = readEntries(stateDir).get(name) ?? {};
  if (!Array.isArray(clients)) return;
  const missing = back.flatMap(({ from }) =>
    from?.ownsTools === undefined || clients.includes(from.client) ? [] : from.client,
  );
  if (missing.length > 0)
    await editInventory(stateDir, (config) => config.set(['servers', name, 'clients'], [...clients, ...missing]));
}

async function restore(context: Context, { reading, execute }: Prepared, name: string, newName: string): Promise<Plan> {
  const trash = stillTrashed(context);
  const last = trash.findLast((item) => item.name === name && (newName === name || !item.from));
  if (!last && namesOf(trash).includes(name))
    throw new UserError(`"${name}" was a client's own entry, which comes back only under its own name.`);
  if (!last) throw unknownName('removed server', name, namesOf(trash));
  const together = trash.filter((item) => item.name === name && item.removedAt === last.removedAt);
  const own = together.find(({ from }) => !from);
  const files = own ? [await restoreToInventory(context, own, newName)] : [];
  const theirs = newName === name ? together.toReversed() : [];
  const safeguards = new Safeguards(context, reading);
  const plan = await execute('restore', () =>
    theirs.flatMap((item) => (item.from ? restoreJob(context, item, item.from, safeguards) : [])),
  );
  const isBack = ({ from }: Trashed): boolean =>
    plan.files.some(
      ({ file, entries }) => file === from?.file && entries.some(({ project }) => project === from.section),
    );
  const back = theirs.filter(isBack);
  if (!own) await admitClients(context, name, back);
  writeTrash(
    context.stateDir,
    trash.filter((item) => item !== own && !back.includes(item)),
  );
  return { ...plan, files: [...files, ...plan.files] };
}

/** Brings back the entries that were removed last under `name`, each to its place and with its comments. */
export async function restoreServer(context: Context, name: string, newName = name): Promise<MoveResult> {
  if (newName !== name) checkServerName(newName);
  const prepared = prepare(context, { write: true });
  const plan = await asOneChange(context, { action: 'restore', summary: newName }, () =>
    withOwnLock(context.stateDir, () => restore(context, prepared, name, newName)),
  );
  const running = (await loadServers(context)).servers.filter(
    (server) => server.name === newName && (server.configured ?? server.definition),
  );
  const copies = await takeEffect(context, { ...prepared, name: newName, running }, plan, { isRemoved: () => false });
  return { name: newName, ...plan, copies };
}
