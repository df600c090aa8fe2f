import { isDeepStrictEqual } from 'node:util';
import { toolListsFor } from '../catalog/tool-lists.ts';
import type { ClientEntry, ConfiguredServer } from '../core/client-entries.ts';
import { groupBy } from '../core/group-by.ts';
import type { InventoryEntry, Timeouts } from '../core/settings.ts';

// What a client's entry says besides how to start its server, as options of an inventory entry.

type Options = Pick<InventoryEntry, 'projects' | 'tools' | 'timeouts'>;

function timeoutsOf(entries: readonly ClientEntry[]): Options {
  const longest = (limits: (number | null)[]): number => Math.max(0, ...limits.map((limit) => limit ?? 0));
  const startupMs = longest(entries.map(({ startupLimitMs }) => startupLimitMs));
  const callMs = longest(entries.map(({ callLimitMs }) => callLimitMs));
  const timeouts: Timeouts = { ...(startupMs > 0 && { startupMs }), ...(callMs > 0 && { callMs }) };
  return startupMs + callMs > 0 ? { timeouts } : {};
}

/** The tool lists that all of these entries have, if they have the same ones. */
function sharedLists([first, ...others]: readonly ClientEntry[]): Options['tools'] {
  const [lists] = toolListsFor(undefined, null, first?.tools);
  return others.every(({ tools }) => isDeepStrictEqual(tools, lists)) ? lists : undefined;
}

/** Our lists bind every adopted server of the name, so a list is taken only as far as it holds already. */
function toolsOf(namesakes: readonly ConfiguredServer[]): Options {
  const tools = sharedLists(namesakes);
  if (tools) return { tools };
  const byClient = [...groupBy(namesakes, ({ client }) => client)].flatMap(([client, entries]) => {
    const lists = sharedLists(entries);
    return lists ? [[client, lists] as const] : [];
  });
  return byClient.length > 0 ? { tools: { clients: Object.fromEntries(byClient) } } : {};
}

export function pastedOptions(entry: ClientEntry): Options {
  const tools = sharedLists([entry]);
  return { ...(tools && { tools }), ...timeoutsOf([entry]) };
}

/** `holders` start the server that is imported. `namesakes` are all the clients' entries of its name. */
export function importedOptions(holders: readonly ConfiguredServer[], namesakes: readonly ConfiguredServer[]): Options {
  const projects = holders.flatMap(({ project }) => project ?? []);
  return {
    ...(projects.length === holders.length && { projects: [...new Set(projects)] }),
    ...toolsOf(namesakes),
    ...timeoutsOf(holders),
  };
}
