import type { RelayStatus } from '../../control/protocol.ts';
import { usersOfSecret } from '../../inventory/secret-users.ts';
import type { Context } from '../../servers/context.ts';
import { type KnownServer, type LoadedServers, loggedName } from '../../servers/load.ts';
import { reconnectStep } from '../advice.ts';
import { type CopyEffect, restartCopies } from '../supervision/restart-when-free.ts';
import { isInKeychain, type SecretChange, wasRewritten } from './replace-secret.ts';

/** Has the copies that use these secrets take their new values, and says how the others get them. */
export async function followSecrets(
  context: Context,
  { servers }: LoadedServers,
  names: readonly string[],
  { files }: SecretChange,
  reason = `because the secret ${names.join(', ')} changed`,
): Promise<CopyEffect[]> {
  const { stateDir } = context;
  const users = new Map(names.flatMap((name) => [...usersOfSecret(stateDir, name).servers]));
  const gotValue = ({ configured }: KnownServer): boolean => !!configured && wasRewritten(files, configured);
  // A client may have another server of the same name.
  const runsOurs = (server: KnownServer): boolean => {
    const [entry, { configured }] = [users.get(loggedName(server)), server];
    const kind = configured ? configured.wrapper?.kind : 'inventory';
    return entry !== undefined && (kind === 'inventory' || (kind === 'url' && configured?.url === entry.url));
  };
  const meant = servers.filter((server) => runsOurs(server) || gotValue(server));
  // A restart would cost such a copy the only value that it can get.
  const needsKeychain = names.some((name) => isInKeychain(stateDir, name));
  const isTooOld = (relay: RelayStatus): boolean => needsKeychain && !relay.defersRestarts;
  const able = meant.flatMap(({ relays }) => relays.filter((relay) => !isTooOld(relay)).map(({ relay }) => relay));
  const restarted =
    able.length > 0
      ? await restartCopies(context, ({ relay }) => able.includes(relay), { reason, ifChanged: true })
      : [];
  const pending = meant.flatMap((server): CopyEffect[] => {
    const { name, client, project, descriptor, relays } = server;
    const isUnreached = relays.length === 0 && gotValue(server);
    if (!isUnreached && !relays.some(isTooOld)) return [];
    const why = isUnreached ? 'It takes the change when its client next starts it.' : 'An older relay runs it.';
    return [{ name, client, project, outcome: 'pending', message: `${why} ${reconnectStep(descriptor, name)}` }];
  });
  return [...restarted, ...pending];
}
