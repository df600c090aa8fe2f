import { isDeepStrictEqual } from 'node:util';
import { readClients } from '../../clients/discover.ts';
import { entryFor, holderOf } from '../../config/own-options.ts';
import { parseDefinition } from '../../core/definition.ts';
import { groupBy } from '../../core/group-by.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Context } from '../../servers/context.ts';
import { type KnownServer, loadServers, loggedName } from '../../servers/load.ts';
import { isSameFile } from '../../sync/engine/ledger.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { type ChangedEntry, changesLaunch } from '../../sync/undo.ts';
import { type CopyEffect, takeEffect } from '../supervision/take-effect.ts';

const isOfInventory = ({ address }: ChangedEntry): boolean => address.kind === 'inventory';

const isAdopted = ({ entry }: ChangedEntry['before']): boolean =>
  Boolean(entry?.wrapper) && entry?.wrapper?.kind !== 'inventory';

/** A relay cannot follow an entry that gains or loses it. Only its client can. */
function concernsRelays(change: ChangedEntry, removes: boolean): boolean {
  const { before, after } = change;
  if (isOfInventory(change) || before.value === undefined) return true;
  if (after.value === undefined) return removes;
  return isAdopted(before) && isAdopted(after) && !isDeepStrictEqual(before.value, after.value);
}

function isEntryOf({ address, name, project, after }: ChangedEntry, server: KnownServer): boolean {
  const { configured } = server;
  if (address.kind === 'inventory')
    return loggedName(server) === name && (!configured || configured.wrapper?.kind === 'inventory');
  if (server.name !== name) return false;
  if (after.value === undefined) return !configured && server.client === address.client;
  return configured?.section === project && isSameFile(configured.file, address.file);
}

function relaunches({ userHome }: Context, change: ChangedEntry, server: KnownServer): boolean {
  const [before, after] = [change.before, change.after].map(
    ({ value }) => entryFor(value as InventoryEntry | undefined, holderOf(server.configured), userHome)?.needsService,
  );
  if (isOfInventory(change) && before !== after) return true;
  return change.before.value !== undefined && changesLaunch(change) && isEntryOf(change, server);
}

function isRemoved(changes: readonly ChangedEntry[], server: KnownServer): boolean | undefined {
  const isThere = (change: ChangedEntry, { value }: ChangedEntry['before']): boolean =>
    (isOfInventory(change) ? parseDefinition(value as InventoryEntry | undefined) : value) !== undefined;
  const moved = changes.filter((one) => isThere(one, one.before) !== isThere(one, one.after) && isEntryOf(one, server));
  const last = moved.at(-1);
  return last && !isThere(last, last.after);
}

/** Has running relays take these changes of their entries. With `removes`, one whose client's entry has gone stops. */
export async function followChanges(
  context: Context,
  plan: Plan,
  changed: readonly ChangedEntry[],
  { removes = false } = {},
): Promise<CopyEffect[]> {
  const byName = groupBy(
    changed.filter((change) => concernsRelays(change, removes)),
    ({ name }) => name,
  );
  if (byName.size === 0) return [];
  const { servers, redactor } = await loadServers(context);
  const live = servers.filter(({ relays }) => relays.length > 0);
  const effects = [...byName].map(async ([name, changes]) => {
    // The inventory's options bind every relay of the name.
    const running = live.filter((server) =>
      changes.some((change) => (isOfInventory(change) ? loggedName(server) === name : isEntryOf(change, server))),
    );
    if (running.length === 0) return [];
    return takeEffect(
      context,
      { name, running, redactor, reading: readClients(context) },
      { ...plan, files: [] },
      {
        relaunches: (server) => changes.some((change) => relaunches(context, change, server)),
        isRemoved: (server) => isRemoved(changes, server),
      },
    );
  });
  return (await Promise.all(effects)).flat();
}
