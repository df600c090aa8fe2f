import type { ConfiguredServer } from '../core/client-entries.ts';
import type { ServerIdentity } from '../core/servers.ts';
import { chooseAdoptions } from '../sync/adopt/choose.ts';
import { newServers } from '../sync/adopt/new-servers.ts';
import type { Context } from './context.ts';
import { isDirect, type KnownServer, type LoadedServers } from './load.ts';

/** The entries of these servers that `adopt` would take without a name. */
export function adoptableAmong(
  context: Context,
  known: LoadedServers,
  servers: readonly KnownServer[],
): Set<ConfiguredServer> {
  const direct = servers.filter(isDirect).flatMap(({ configured }) => configured ?? []);
  const request = { selection: { names: [], clients: [] }, settings: known.settings, wantsOverride: () => false };
  return new Set(chooseAdoptions(context, known.reading, direct, request).chosen);
}

/** Those of these servers that `adopt --new` would take. */
export function newAmong(context: Context, known: LoadedServers, servers: readonly KnownServer[]): ServerIdentity[] {
  const added = new Set<unknown>(newServers(context, known.reading, known.settings));
  const among = servers.filter(({ configured }) => added.has(configured));
  return known.redactor.data(among.map(({ name, client, project }) => ({ name, client, project })));
}
