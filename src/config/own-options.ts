// Options that only some of a name's servers have. They are told apart as tool lists are: by owner, then by client.
import type { ConfiguredServer } from '../core/client-entries.ts';
import { valueAt } from '../core/json.ts';
import type { InventoryEntry, OwnOptions } from '../core/settings.ts';
import { isSameFolder, ownerOf, withOwnTools } from './projects.ts';

/** Whose server of a name it is. */
export interface EntryHolder {
  /** The project whose own server it is. Null for a user-wide one, and for the inventory's. */
  owner: string | null;
  client: string | null;
}

/** The key in `ownOptionsIn` for the servers that are no project's own. */
const USER_WIDE = 'user';

export const holderOf = (server: ConfiguredServer | undefined): EntryHolder => ({
  owner: ownerOf(server),
  client: server?.client ?? null,
});

const ownerAt = (key: string): string | null => (key === USER_WIDE ? null : key);

export function isSameOwner(one: string | null, other: string | null, userHome: string): boolean {
  return one === null || other === null ? one === other : isSameFolder(one, other, userHome);
}

/** The key under which an entry has, or would have, the options of an owner's servers. */
export const ownOptionsKey = (entry: InventoryEntry | undefined, owner: string | null, userHome: string): string =>
  Object.keys(entry?.ownOptionsIn ?? {}).find((key) => isSameOwner(ownerAt(key), owner, userHome)) ??
  owner ??
  USER_WIDE;

/** A name's entry as it binds one server. */
export function entryFor<Entry extends InventoryEntry | undefined>(
  named: Entry,
  { owner, client }: EntryHolder,
  userHome: string,
): Entry {
  const entry = withOwnTools(named, owner, userHome);
  if (!entry?.ownOptionsIn) return entry;
  const { clients, ...ofOwner } = entry.ownOptionsIn[ownOptionsKey(entry, owner, userHome)] ?? {};
  const ofClient = valueAt(clients, client ?? '') as OwnOptions | undefined;
  const fields = Object.entries({ ...entry, ...ofOwner, ...ofClient });
  const own: InventoryEntry = Object.fromEntries(fields.filter(([, value]) => value !== null));
  return own as Entry;
}

/** Each set of options in `ownOptionsIn`, with its path in the entry. */
export function ownOptionSets({
  ownOptionsIn = {},
}: InventoryEntry): (EntryHolder & { options: OwnOptions; path: string[] })[] {
  return Object.entries(ownOptionsIn).flatMap(([key, { clients = {}, ...options }]) => {
    const [owner, path] = [ownerAt(key), ['ownOptionsIn', key]];
    return [
      { owner, client: null, options, path },
      ...Object.entries(clients).map(([client, own]) => ({
        owner,
        client,
        options: own,
        path: [...path, 'clients', client],
      })),
    ];
  });
}

/** The host services that any server of the name needs. */
export const servicesNeeded = (entry: InventoryEntry): string[] =>
  [entry, ...ownOptionSets(entry).map(({ options }) => options)].flatMap(({ needsService }) => needsService ?? []);
