import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { ownCommand } from '../../config/own-command.ts';
import { ownerOf } from '../../config/projects.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import { groupBy } from '../../core/group-by.ts';
import { MIB } from '../../core/limits.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { KnownServer, LoadedServers } from '../../servers/load.ts';
import { readsAsRelativePath } from '../../share/paths.ts';
import type { EventLog } from '../../store/reader.ts';
import type { Usage } from '../../system/processes/row.ts';

const IDLE_STOP_MS = 600_000;
/** Less is not worth a server's state. */
const WORTH_BYTES = 20 * MIB;

/** What an option would free of the memory that one server's processes hold now. */
export interface Saving {
  name: string;
  /** Set for a project's own server. */
  project?: string;
  by: 'share' | 'idle-stop';
  /** Those that it bears on. */
  processes: number;
  /** At most this much. */
  memoryBytes: number;
  /** Sets the option. */
  command: string;
  /** The same, as fields of an entry. */
  entry: Pick<InventoryEntry, 'share' | 'health'>;
}

interface RunningProcess extends Usage {
  relay: RelayStatus;
  /** All the connections on it. */
  relays: RelayStatus[];
}

const total = (processes: readonly Usage[]): number => processes.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0);

/** One of each set of processes would stay. A relative path keeps a process in its project. */
function bySharing(processes: readonly RunningProcess[]): Pick<Saving, 'processes' | 'memoryBytes'> {
  const keyOf = ({ relay: { command, args, project } }: RunningProcess): string =>
    JSON.stringify([command, args, args.some(readsAsRelativePath) && project]);
  const sets = [...groupBy(processes, keyOf).values()].filter(({ length }) => length > 1);
  const spare = sets.flatMap((set) => set.toSorted((a, b) => b.memoryBytes - a.memoryBytes).slice(1));
  return { processes: sets.flat().length, memoryBytes: total(spare) };
}

function isLongUnused({ uptimeMs, relays }: RunningProcess, log: EventLog): boolean {
  const hasRecentCall = ({ name, relay }: RelayStatus): boolean =>
    log.lines({ name, relay, kind: 'call', limit: 1 }).some(({ time }) => Date.now() - Date.parse(time) < IDLE_STOP_MS);
  return uptimeMs >= IDLE_STOP_MS && !relays.some(hasRecentCall);
}

/** The largest first. An idle stop is named for what has long been unused, and as the alternative to sharing. */
export function savingsOf(
  relays: readonly RelayStatus[],
  usage: ReadonlyMap<number, Usage>,
  { settings, servers }: Pick<LoadedServers, 'settings' | 'servers'>,
  log: EventLog,
): Saving[] {
  const theUsers = relays.filter(({ client }) => client !== OWN_CLIENT);
  const processes = [...groupBy(theUsers, ({ pid }) => pid ?? 0)].flatMap(([pid, all]): RunningProcess[] => {
    const [used, [relay]] = [usage.get(pid), all];
    return used && relay ? [{ ...used, relay, relays: all }] : [];
  });
  const serverOf = ({ relay }: RunningProcess): KnownServer | undefined =>
    servers.find(({ relays }) => relays.some((one) => one.relay === relay.relay));
  const keyOf = (it: RunningProcess): string => JSON.stringify([it.relay.name, ownerOf(serverOf(it)?.configured)]);
  const savings = [...groupBy(processes, keyOf).values()].flatMap((own): Saving[] => {
    const [first] = own;
    if (!first) return [];
    const { name } = first.relay;
    const project = ownerOf(serverOf(first)?.configured) ?? undefined;
    const entryOf = (it: RunningProcess): InventoryEntry | undefined => serverOf(it)?.entry;
    const setting = (option: string): string =>
      ownCommand('edit', name, ...(project ? ['--project', project] : []), '--set', option);
    // A user who has written either option has decided.
    const sharing = bySharing(own.filter((it) => entryOf(it)?.share === undefined));
    const mayStop = (it: RunningProcess): boolean =>
      entryOf(it)?.health?.idleStopMs === undefined && settings.health.idleStopMs === 0;
    const free = own.filter((it) => mayStop(it) && it.relays.every(({ callsInFlight }) => callsInFlight === 0));
    const unused = sharing.memoryBytes >= WORTH_BYTES ? free : free.filter((it) => isLongUnused(it, log));
    const stopping = { processes: unused.length, memoryBytes: total(unused) };
    return [
      { name, project, by: 'share', ...sharing, command: setting('share=true'), entry: { share: true } },
      {
        name,
        project,
        by: 'idle-stop',
        ...stopping,
        command: setting(`health.idleStopMs=${IDLE_STOP_MS}`),
        entry: { health: { idleStopMs: IDLE_STOP_MS } },
      },
    ];
  });
  return savings.filter(({ memoryBytes }) => memoryBytes >= WORTH_BYTES).sort((a, b) => b.memoryBytes - a.memoryBytes);
}
