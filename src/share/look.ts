import type { RelayStatus } from '../control/protocol.ts';
import type { Machine } from '../core/machine.ts';
import { connectToHost, hostAddress } from './hosts.ts';
import { type HostAccount, type HostNote, isNote, Link, type RelayNote } from './link.ts';

const LOOK_WAIT_MS = 3000;

type Whereabouts = Pick<Machine, 'stateDir' | 'platform' | 'isPassive'>;

/** `silent` for a host that is there and does not answer. */
async function accountOf(
  { stateDir, platform, isPassive }: Whereabouts,
  host: string,
): Promise<HostAccount | 'silent' | 'gone'> {
  const socket = await connectToHost(hostAddress(stateDir, host, platform));
  if (!socket) return 'gone';
  return new Promise<HostAccount | 'silent' | 'gone'>((resolve) => {
    socket.setTimeout(LOOK_WAIT_MS, () => resolve('silent'));
    const link = new Link<HostNote, RelayNote>(socket, {
      items: ([item]) => resolve(item && isNote(item) && item.note === 'account' ? item : 'gone'),
      drained: () => {},
      closed: () => resolve('gone'),
    });
    link.send([{ note: 'look', passive: isPassive }]);
  }).finally(() => socket.destroy());
}

/** A shared server's health is known to its host, which is asked once for all its relays. They may be parked. */
export function withHostsAccounts(machine: Whereabouts, relays: readonly RelayStatus[]): Promise<RelayStatus[]> {
  const accounts = new Map<string, ReturnType<typeof accountOf>>();
  const completed = async (relay: RelayStatus): Promise<RelayStatus> => {
    const { shared, state } = relay;
    if (!shared) return relay;
    if (!accounts.has(shared.host)) accounts.set(shared.host, accountOf(machine, shared.host));
    const account = (await accounts.get(shared.host)) ?? 'gone';
    const isUp = state === 'connected' || state === 'degraded';
    if (account === 'gone') return relay;
    if (account === 'silent') return { ...relay, state: isUp ? 'degraded' : state };
    const { pid = null, hostPid, isAnswering, latencyMs, lastSeen, connections } = account;
    const health = isUp && { state: isAnswering ? ('connected' as const) : ('degraded' as const), latencyMs, lastSeen };
    return { ...relay, ...health, pid, shared: { ...shared, hostPid, connections } };
  };
  return Promise.all(relays.map(completed));
}
