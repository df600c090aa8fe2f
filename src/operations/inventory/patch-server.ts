import { stateDirOf } from '../../clients/launch-view.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { parseDefinition } from '../../core/definition.ts';
import { UserError } from '../../core/errors.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { changedEntry, readEntries } from '../../inventory/entries.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { type EntryEdit, editJobs, foreignOwner } from '../../sync/edit/jobs.ts';
import { patchEntry } from '../../sync/edit/launch.ts';
import { ownershipOf, readLedger } from '../../sync/engine/ledger.ts';
import { notice, type Plan } from '../../sync/engine/plan.ts';
import { holds, takeOwnership } from '../../sync/entries/ownership.ts';
import { withOwnLock } from '../../system/locks.ts';
import { prepare } from '../sync/request.ts';
import { changeInventory, inventoryChange } from './edit/entry-change.ts';

interface PatchOptions {
  write: boolean;
  /** The inventory's entry gets the same change, so a client's entry that `apply` owns stays its own. */
  withInventory?: boolean;
}

async function patchInventory(context: Context, name: string, patch: LaunchPatch, write: boolean): Promise<Plan> {
  const work = async (): Promise<Plan> => {
    const old = readEntries(context.stateDir).get(name);
    if (!old || !parseDefinition(old)) throw new UserError('No file that we know defines it.');
    const { command, args, cwd } = patch;
    const env = Object.keys(patch.env ?? {}).length > 0 ? patch.env : undefined;
    const change = inventoryChange(context, name, old, changedEntry(old, { command, args, env, cwd }));
    return {
      action: 'edit',
      written: write,
      ok: true,
      files: await changeInventory(context, [change], write),
      notices: [],
    };
  };
  return write ? withOwnLock(context.stateDir, work) : work();
}

async function patchClient(
  context: Context,
  server: ConfiguredServer,
  patch: LaunchPatch,
  { write, withInventory }: PatchOptions,
): Promise<Plan> {
  const owner = foreignOwner(server);
  if (owner) throw new UserError(owner);
  const { reading, redactor, execute } = prepare(context, { project: server.project ?? undefined, write });
  const env = Object.entries(patch.env ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, value]]));
  redactor.learnFrom({ own: true, args: [...(patch.args ?? [])], env: Object.fromEntries(env) });
  const run: EntryEdit['run'] = (editor) => {
    const mayBeOwned = withInventory && server.scope === 'user';
    const claim = mayBeOwned ? ownershipOf(readLedger(context.stateDir).ledger, server.file, server.name) : undefined;
    const isOwned = claim !== undefined && holds(claim, editor.entry());
    patchEntry(context, editor, patch);
    if (isOwned) takeOwnership(editor, claim, claim.tools);
    return 'update';
  };
  const jobs = editJobs(context, reading, [{ server, run }]);
  if (jobs.length === 0) throw new UserError(`${server.file} is no longer there.`);
  return execute('edit', () => jobs);
}

/**
 * Changes what one server starts, where it lives: in a client's entry, behind that entry's relay, or in the inventory.
 * It asks nothing and restarts nothing. What cannot be done is among the plan's notices.
 */
export async function patchServer(
  context: Context,
  { name, client, configured }: KnownServer,
  patch: LaunchPatch,
  options: PatchOptions,
): Promise<Plan> {
  const { write } = options;
  const wrapper = configured?.wrapper;
  try {
    if (configured && wrapper?.kind !== 'inventory') return await patchClient(context, configured, patch, options);
    if (wrapper?.argv.length && stateDirOf(wrapper, context) !== context.stateDir)
      throw new UserError(`It comes from the inventory in ${stateDirOf(wrapper, context)}. Name that with --home.`);
    return await patchInventory(context, wrapper?.name ?? name, patch, write);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const notices = [notice('refused', error.message, { name, client, file: configured?.file })];
    return { action: 'edit', written: write, ok: false, files: [], notices };
  }
}
