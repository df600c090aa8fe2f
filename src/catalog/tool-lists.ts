import { limitsIn } from '../config/projects.ts';
import { valueAt } from '../core/json.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { InventoryEntry, ToolLists } from '../core/settings.ts';
import { matchesWildcard } from '../core/wildcard.ts';

// The one owner of which tools a client gets.

/** Given a pattern for the name, this tells whether one of the patterns covers all that it does. */
const isListed = (name: string, patterns: readonly string[]): boolean =>
  patterns.some((pattern) => matchesWildcard(name, pattern));

const isPattern = (name: string): boolean => name.includes('*');

/** A tool must pass every list, and a denial wins. */
export function isToolShown(name: string, lists: readonly ToolLists[]): boolean {
  return lists.every(({ allow, deny = [] }) => (allow === undefined || isListed(name, allow)) && !isListed(name, deny));
}

/** The lists that bind a server in one client: ours for all clients, ours for this one, and the client's own. */
export function toolListsFor(entry: InventoryEntry | undefined, client: string | null, own?: ToolLists): ToolLists[] {
  const forClient = valueAt(entry?.tools?.clients, client ?? '') as ToolLists | undefined;
  const hidesAny = (lists?: ToolLists): lists is ToolLists =>
    lists?.allow !== undefined || Boolean(lists?.deny?.length);
  return [entry?.tools, forClient, own].filter(hidesAny);
}

/** The same in one project, whose folders' lists bind it too. */
export function toolListsIn(
  entry: InventoryEntry | undefined,
  { client, project }: Omit<ServerIdentity, 'name'>,
  userHome: string,
  own?: ToolLists,
): ToolLists[] {
  const ofFolders = limitsIn(entry, project, userHome).flatMap(([, limits]) => toolListsFor(limits, client));
  return [...toolListsFor(entry, client, own), ...ofFolders];
}

/** Whether `after` is certain to hide, in every client, each tool that `before` hides. */
export function hidesAsMuch(before: InventoryEntry, after: InventoryEntry): boolean {
  const clients = [null, ...Object.keys({ ...before.tools?.clients, ...after.tools?.clients })];
  return clients.every((client) => {
    const now = toolListsFor(after, client);
    const denied = now.flatMap(({ deny = [] }) => deny);
    const staysWithin = (old: string[]): boolean =>
      now.some(({ allow }) => allow?.every((name) => isListed(name, old)));
    const staysHidden = (name: string): boolean => (isPattern(name) ? isListed(name, denied) : !isToolShown(name, now));
    return toolListsFor(before, client).every(
      ({ allow, deny = [] }) => (allow === undefined || staysWithin(allow)) && deny.every(staysHidden),
    );
  });
}

/** Lists of plain names, which is all that clients take. */
export interface PlainLists {
  tools: ToolLists;
  /** How they differ from the lists that they stand for, where they do. */
  caveat?: string;
}

/**
 * Ways to put the lists in a client's own entry, best first. A client may have a field for only one kind of list.
 * `known` is the server's tools as last listed, by which patterns are expanded.
 */
export function plainLists(lists: readonly ToolLists[], known: readonly string[] = []): PlainLists[] {
  const unique = (names: string[]): string[] => [...new Set(names)];
  const allows = lists.flatMap(({ allow }) => (allow ? [allow] : []));
  const denied = unique(lists.flatMap(({ deny = [] }) => deny));
  const named = unique([...allows.flat().filter((name) => !isPattern(name)), ...known]);
  const shown = named.filter((name) => isToolShown(name, lists));
  const hidden = unique([
    ...denied.filter((name) => !isPattern(name)),
    ...known.filter((name) => !shown.includes(name)),
  ]);
  const allowIsExact = allows.some((allow) => !allow.some(isPattern));

  const asWritten = allows.length <= 1 && ![...allows.flat(), ...denied].some(isPattern);
  const exact = [
    asWritten && { tools: { ...(allows[0] && { allow: allows[0] }), ...(denied.length > 0 && { deny: denied }) } },
    allowIsExact && { tools: { allow: shown } },
  ];
  const allowing = known.length > 0 && {
    tools: { allow: shown },
    caveat: 'Its tools are allowed by name, so any that it gains later stay hidden.',
  };
  const denying = hidden.length > 0 && {
    tools: { deny: hidden },
    caveat: 'Only the tools that are named in its entry stay hidden.',
  };
  const nearest = allows.length > 0 ? [allowing, denying] : [denying, allowing];
  return lists.length === 0 ? [] : [...exact, ...nearest].filter((form) => form !== false);
}

/** The ways to put a server's lists in a client's entry that hide just what ours do, whatever tools it gains. */
export function exactLists(entry: InventoryEntry, client: string): ToolLists[] {
  return plainLists(toolListsFor(entry, client)).flatMap(({ tools, caveat }) => (caveat ? [] : tools));
}
