import type { ServerIdentity } from '../core/servers.ts';
import { newServers } from '../sync/adopt/new-servers.ts';
import type { Context } from './context.ts';
import type { KnownServer, LoadedServers } from './load.ts';

/** Those of these servers that `adopt --new` would take. */
export function newAmong(context: Context, known: LoadedServers, servers: readonly KnownServer[]): ServerIdentity[] {
  const added = new Set<unknown>(newServers(context, known.reading, known.settings));
  const among = servers.filter(({ configured }) => added.has(configured));
  return known.redactor.data(among.map(({ name, client, project }) => ({ name, client, project })));
}
