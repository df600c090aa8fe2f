// Which servers an export holds, under which names, and which it leaves out.

import { isDeepStrictEqual } from 'node:util';
import { inventoryFields, toDefinition } from '../../plugins/entries/portable.ts';
import { isToolShown, toolListsIn } from '../catalog/tool-lists.ts';
import { entryFor, holderOf } from '../config/own-options.ts';
import type { ConfiguredServer } from '../core/client-entries.ts';
import { type DefinitionFields, parseDefinition } from '../core/definition.ts';
import { groupBy } from '../core/group-by.ts';
import type { Machine } from '../core/machine.ts';
import type { InventoryEntry, Settings, ToolLists } from '../core/settings.ts';
import type { Advised, Way } from '../core/ways.ts';
import { pastedOptions } from '../inventory/imported-options.ts';
import { startsSame } from './apply/apply.ts';
import { type Notice, notice } from './engine/plan.ts';
import { includes } from './engine/selection.ts';
import { asServer, identityOf } from './entries/definitions.ts';

export interface ExportScope {
  inventory: Settings['servers'];
  servers: readonly ConfiguredServer[];
  /** Empty for every enabled server. */
  names: readonly string[];
  /** Only the servers that this client has. */
  client?: string;
  /** The format can say that a server is disabled, and which client hides which tools. */
  isLossless?: boolean;
}

/** A value that a client asks its user for. In our own format it is a secret, which the import asks for. */
export const PROMPTED_VALUE = /\$\{input:([^{}]+)\}/g;

function reasonToLeaveOut(
  machine: Machine,
  server: ConfiguredServer,
  { names, isLossless }: ExportScope,
): Advised | undefined {
  const ways = [{ kind: 'include', name: server.name, verb: 'export' } as const];
  const isNamed = names.length > 0;
  const converted = toDefinition(server, { userHome: machine.userHome, project: server.project });
  const unresolved = converted.unresolved.filter((text) => !isLossless || text.replace(PROMPTED_VALUE, '') !== '');
  if (server.isManager) return { message: 'This is mcp-manager itself.' };
  if (server.wrapper?.kind === 'inventory')
    return { message: `It runs "${server.wrapper.name}", which this inventory lacks.` };
  if ((server.command ?? server.url) === null) return { message: "It runs a project's entry, which is gone." };
  if (server.plugin) return { message: `It belongs to the plugin ${server.plugin.name}. Install that instead.` };
  if (!server.enabled && !isNamed && !isLossless) return { message: 'It is disabled.', ways };
  if (!server.approved && !isNamed) return { message: `Its client has not approved ${server.file}.`, ways };
  if (server.roundedFields.length > 0)
    return { message: `${server.roundedFields.join(', ')} needs quotes to be read exactly.` };
  return unresolved.length > 0 ? { message: `Only its client can fill in ${unresolved.join(', ')}.` } : undefined;
}

/** One pair of lists that hides all that these do. */
export function joinedLists(lists: readonly ToolLists[]): ToolLists {
  const allows = lists.flatMap(({ allow }) => (allow ? [{ allow }] : []));
  const allow = [...new Set(allows.flatMap((list) => list.allow))].filter((name) => isToolShown(name, allows));
  const deny = [...new Set(lists.flatMap((list) => list.deny ?? []))];
  return { ...(allows.length > 0 && { allow }), ...(deny.length > 0 && { deny }) };
}

/** A client's entry as the inventory would hold it, with the limits that bind it now. */
function asEntry(machine: Machine, server: ConfiguredServer, options: InventoryEntry | undefined): InventoryEntry {
  const { definition } = toDefinition(server, { userHome: machine.userHome, project: server.project });
  const ours = server.wrapper ? entryFor(options, holderOf(server), machine.userHome) : undefined;
  const lists = toolListsIn(ours, server, machine.userHome, server.tools);
  return {
    ...inventoryFields(definition),
    timeouts: pastedOptions(server).timeouts,
    tools: lists.length > 0 ? joinedLists(lists) : undefined,
    pin: ours?.pin,
    projects: server.project === null ? undefined : [server.project],
  };
}

function keyOf(fields: DefinitionFields): string | undefined {
  const definition = parseDefinition(fields);
  return definition && identityOf(definition);
}

/** Namesakes that start the same are one server. Of those that differ, the later ones get their client's id too. */
export function chooseExports(
  machine: Machine,
  scope: ExportScope,
): { chosen: Map<string, InventoryEntry>; holders: Map<string, ConfiguredServer[]>; notices: Notice[] } {
  const { names, client } = scope;
  const inventory = new Map(Object.entries(scope.inventory));
  const servers = scope.servers.filter(
    (server) => includes(names, server.name) && (!client || [server.client, ...server.alsoReadBy].includes(client)),
  );
  const runs = ({ wrapper }: ConfiguredServer): string | undefined =>
    wrapper?.kind === 'inventory' && asServer(inventory.get(wrapper.name)) ? wrapper.name : undefined;
  const chosen = new Map<string, InventoryEntry>();
  // The clients' own entries behind each name.
  const holders = new Map<string, ConfiguredServer[]>();
  const notices: Notice[] = [];
  for (const [name, entry] of inventory) {
    const isMeant = servers.some((server) => runs(server) === name) || (!client && includes(names, name));
    if (!asServer(entry) || !isMeant) continue;
    if (entry.enabled !== false || names.length > 0 || scope.isLossless) chosen.set(name, entry);
    else notices.push(notice('skipped', 'It is disabled.', { name }, { kind: 'include', name, verb: 'export' }));
  }

  const own = servers.filter((server) => runs(server) === undefined);
  const taken = new Set([...chosen.keys(), ...own.map(({ name }) => name)]);
  const userWideFirst = own.toSorted((a, b) => Number(a.project !== null) - Number(b.project !== null));
  for (const [name, namesakes] of groupBy(userWideFirst, (server) => server.name)) {
    const ours = asServer(chosen.get(name));
    const written = new Map<string | undefined, string>();
    for (const server of namesakes) {
      if (ours && startsSame(machine, server, ours)) continue;
      const say = (kind: Notice['kind'], message: string, ...ways: Way[]): number =>
        notices.push(notice(kind, message, server, ...ways));
      const reason = reasonToLeaveOut(machine, server, scope);
      if (reason) {
        say(names.length > 0 ? 'refused' : 'skipped', reason.message, ...(reason.ways ?? []));
        continue;
      }
      const entry = asEntry(machine, server, inventory.get(name));
      const twin = written.get(keyOf(entry));
      if (twin !== undefined) {
        holders.get(twin)?.push(server);
        if (!scope.isLossless && !isDeepStrictEqual(chosen.get(twin)?.tools, entry.tools))
          say('note', `It hides other tools than the copy that is exported as "${twin}".`);
        continue;
      }
      let free = name;
      for (let number = 1; chosen.has(name) && taken.has(free); number++)
        free = `${name}-${server.client}${number > 1 ? `-${number}` : ''}`;
      if (free !== name) say('note', `It differs from its namesake, so it is exported as "${free}".`);
      taken.add(free);
      written.set(keyOf(entry), free);
      chosen.set(free, entry);
      holders.set(free, [server]);
    }
  }
  return { chosen, holders, notices };
}
