// What an export in our own format holds: every server with every option, wherever it lives.

import { inventoryFields } from '../../../plugins/entries/portable.ts';
import { toolListsFor } from '../../catalog/tool-lists.ts';
import { entryFor, holderOf } from '../../config/own-options.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { withoutLaunch } from '../../inventory/entries.ts';
import { importedOptions } from '../../inventory/imported-options.ts';
import { secretNameOf, secretReference } from '../../inventory/secrets.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { includes } from '../engine/selection.ts';
import { asServer, mapTexts } from '../entries/definitions.ts';
import { chooseExports, type ExportScope, joinedLists, PROMPTED_VALUE } from '../export-choice.ts';
import { convert } from '../import/candidates.ts';
import { mayLogInThroughClient } from '../import/import.ts';

/** Our lists, with each client's own added to those for that client. */
function toolsOf(ours: InventoryEntry['tools'], holders: readonly ConfiguredServer[]): InventoryEntry['tools'] {
  const theirs = [...groupBy(holders, ({ client }) => client)].flatMap(([client, entries]) => {
    const own = entries.flatMap(({ tools }) => toolListsFor(undefined, null, tools));
    return own.length > 0 ? [[client, joinedLists([...own, ours?.clients?.[client] ?? {}])] as const] : [];
  });
  return theirs.length > 0 ? { ...ours, clients: { ...ours?.clients, ...Object.fromEntries(theirs) } } : ours;
}

/** The entry from which `apply` makes, on another machine, what these clients' entries are here. */
function wholeEntry(machine: Machine, holders: ConfiguredServer[], named: InventoryEntry = {}): InventoryEntry {
  const [first] = holders;
  if (!first) return named;
  const asSecret = (_whole: string, id: string): string => secretReference(secretNameOf(first.name, id));
  const { definition } = convert(machine, first, first.project);
  const launch = inventoryFields(mapTexts(definition, (text) => text.replace(PROMPTED_VALUE, asSecret)));
  const isAdopted = holders.some(({ wrapper }) => wrapper);
  // Where the entry of this name has a server of its own, these fields are about that one.
  const {
    clients: _clients,
    supervise: _supervise,
    ownToolsIn: _ownToolsIn,
    ownOptionsIn: _ownOptionsIn,
    projects,
    enabled,
    ...shared
  } = isAdopted ? withoutLaunch(entryFor(named, holderOf(first), machine.userHome)) : {};
  const ours = { ...shared, ...(!asServer(named) && { projects, enabled }) };
  const theirs = importedOptions(holders, holders);
  const on = holders.filter((server) => server.enabled);
  const clients = [...new Set((on.length > 0 ? on : holders).map(({ client }) => client))];
  const staysDirect = !isAdopted && mayLogInThroughClient(launch, readMarks(machine.stateDir));
  return {
    ...launch,
    clients,
    ...ours,
    projects: theirs.projects ?? ours.projects,
    tools: toolsOf(ours.tools, holders),
    timeouts: (theirs.timeouts ?? ours.timeouts) && { ...ours.timeouts, ...theirs.timeouts },
    ...(on.length === 0 && { enabled: false }),
    ...(staysDirect && { supervise: false }),
  };
}

export function choosePortable(
  machine: Machine,
  scope: ExportScope,
): { chosen: Map<string, InventoryEntry>; notices: Notice[] } {
  const { chosen, holders, notices } = chooseExports(machine, { ...scope, isLossless: true });
  const inventory = new Map(Object.entries(scope.inventory));
  for (const [name, entries] of holders)
    chosen.set(name, wholeEntry(machine, entries, inventory.get(entries[0]?.name ?? name)));
  // Options for a server that is not exported, such as a plugin's, bind it on the other machine too.
  for (const [name, entry] of scope.client ? [] : inventory)
    if (!chosen.has(name) && !asServer(entry) && includes(scope.names, name)) chosen.set(name, entry);
  for (const [name, { envFile }] of chosen)
    if (envFile)
      notices.push(notice('note', `Its file of variables is not in the export. Copy it too: ${envFile}`, { name }));
  return { chosen, notices };
}
