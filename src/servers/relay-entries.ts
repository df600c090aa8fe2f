import { askRelay } from '../control/client.ts';
import type { RelayStatus } from '../control/protocol.ts';
import type { ConfiguredServer } from '../core/client-entries.ts';
import type { Context } from './context.ts';

/** The entries of those relays whose run name does not tell, as after an adopted entry was copied. Each is asked. */
export async function entriesOfRelays(
  context: Context,
  relays: readonly RelayStatus[],
  configured: readonly ConfiguredServer[],
): Promise<Map<RelayStatus, ConfiguredServer>> {
  const copied = new Set(
    configured.flatMap(({ name, wrapper }) => (wrapper && wrapper.name !== name ? wrapper.name : [])),
  );
  // A copy that has been mended or removed still runs under the old name until its client reconnects.
  const hasTwin = (relay: RelayStatus): boolean =>
    relays.some((other) => other !== relay && other.name === relay.name && other.clientPid === relay.clientPid);
  const ask = async (relay: RelayStatus): Promise<[RelayStatus, ConfiguredServer][]> => {
    const { entry } = await askRelay(context, relay.relay, 'entry', {}).catch(() => ({ entry: null }));
    const found = configured.find(
      ({ file, name, project }) => file === entry?.file && name === entry.name && project === entry.project,
    );
    return found ? [[relay, found]] : [];
  };
  return new Map((await Promise.all(relays.filter((it) => copied.has(it.name) || hasTwin(it)).map(ask))).flat());
}
