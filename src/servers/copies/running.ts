import { Expansion } from '../../clients/expansion.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import type { ConfiguredServer, FileProblem } from '../../core/client-entries.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { databaseFile } from '../../store/database.ts';
import { type EventLog, readEventLog } from '../../store/reader.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import type { Context } from '../context.ts';
import { type KnownServer, type LoadedServers, rankOf } from '../load.ts';
import { type ClientWindow, findWindows } from '../processes/client-windows.ts';
import { ProcessList } from '../processes/process-list.ts';
import { findServerProcesses, type Launched, loads, type ServerProcesses } from '../processes/server-processes.ts';
import { type Copy, isCallers } from './copy.ts';
import { failedLastRun, relayedCopy } from './supervised.ts';
import { type CopySources, unsupervisedCopies } from './unsupervised.ts';

/** Who runs which server now, and how each copy fares. */
export interface Running {
  processes: ProcessList;
  found: ServerProcesses;
  relays: RelayStatus[];
  /** The window that started this manager. */
  callers: ClientWindow | undefined;
  /** Also of a server that was narrowed to a project. */
  copiesOf(server: KnownServer): Copy[];
  problems: FileProblem[];
}

function launchedBy(context: Context, { configured: entry }: KnownServer): Launched[] {
  if (!entry || entry.command === null) return [];
  const expansion = new Expansion(context, entry);
  try {
    const env = Object.fromEntries(
      Object.entries(entry.env).map(([name, value]) => [name, value.includes('{') ? undefined : value]),
    );
    const launch = {
      command: expansion.text(entry.command, 'command'),
      args: entry.args.map((arg) => expansion.text(arg, 'args')),
      env,
    };
    return [{ entry, launch }];
  } catch (error) {
    // Only its client can fill it in.
    if (error instanceof UserError) return [];
    throw error;
  }
}

/** Ages are asked for only where they decide something, as that costs a program's start outside Linux. */
async function startTimesOf({ ofWindow }: ServerProcesses, { platform }: Context): Promise<Map<number, number>> {
  const unknown = [...ofWindow.values()].flat().filter(({ entries }) => entries.length === 0);
  const roots = [...[...ofWindow.keys()].map(({ process }) => process), ...unknown.map(({ root }) => root)];
  const usage = await measureTrees(
    roots.map(({ pid }) => pid),
    platform,
    roots,
  );
  return new Map([...usage].map(([pid, { uptimeMs }]) => [pid, Date.now() - uptimeMs]));
}

function windowOfRelay(
  { clientPid }: RelayStatus,
  processes: ProcessList,
  windows: readonly ClientWindow[],
): ClientWindow | undefined {
  const process = processes.behindWrappers(clientPid);
  return (
    process &&
    (windows.find((window) => window.process === process) ?? {
      process,
      client: undefined,
      project: undefined,
      sessions: [],
      isCallers: false,
    })
  );
}

/**
 * Codex's daemon starts the servers of all its windows. Of several copies under the caller's process, its own is the one
 * in its project that was started together with this manager.
 */
function withOneCallers(copies: Copy[], processes: ProcessList, { caller }: Context): Copy[] {
  const startOf = (pid: number | undefined): number => processes.get(pid ?? 0)?.startedAt ?? 0;
  const isElsewhere = ({ relay }: Copy): number => Number(relay?.project !== caller.project);
  const distance = ({ relay }: Copy): number => Math.abs(startOf(relay?.relayPid) - startOf(process.pid));
  const [own] = copies.filter(isCallers).sort((a, b) => isElsewhere(a) - isElsewhere(b) || distance(a) - distance(b));
  return copies.map((copy) =>
    copy === own || !copy.window ? copy : { ...copy, window: { ...copy.window, isCallers: false } },
  );
}

async function copiesOfServer(
  server: KnownServer,
  { servers }: LoadedServers,
  processes: ProcessList,
  around: CopySources,
): Promise<Copy[]> {
  const { configured, relays } = server;
  const { log, now, windows, found } = around;
  const relayed = relays.map((relay) => ({
    ...relayedCopy(relay, log, now),
    window: windowOfRelay(relay, processes, windows),
  }));
  if (configured && !configured.supervised) {
    const beats = (other: ConfiguredServer | undefined, window: ClientWindow): boolean =>
      other?.name === configured.name &&
      other.client === configured.client &&
      other.approved &&
      rankOf(other) < rankOf(configured) &&
      window.project !== undefined &&
      loads(window, other);
    return unsupervisedCopies(configured, (window) => servers.some((other) => beats(other.configured, window)), around);
  }
  // A window that was opened before the entry was adopted still runs the server itself.
  const direct = [...found.ofWindow].flatMap(([window, running]): Copy[] => {
    const own =
      configured &&
      running.find(
        ({ entries }) => entries.includes(configured) && entries.every(({ name }) => name === configured.name),
      );
    return own ? [{ window, process: own.root, isRunning: true, calls: { kind: 'unseen' } }] : [];
  });
  const live = [...withOneCallers(relayed, processes, around.context), ...direct];
  const lastRun = live.length === 0 && log ? failedLastRun(server, log, now) : undefined;
  return lastRun ? [lastRun] : live;
}

/** Looks at the process table, the clients' logs and the event log, for the servers in `chosen`. It starts nothing. */
export async function findRunning(
  context: Context,
  known: LoadedServers,
  chosen: readonly KnownServer[] = known.servers,
): Promise<Running> {
  const { clients } = known;
  const processes = await ProcessList.read(context);
  const windows = findWindows(processes, clients, context);
  const found = findServerProcesses(
    processes,
    windows,
    known.servers.flatMap((server) => launchedBy(context, server)),
  );
  const startTimes = await startTimesOf(found, context);
  const keyOf = ({ configured, name, client, project }: KnownServer): unknown =>
    configured ?? JSON.stringify([name, client, project]);
  const look = async (log: EventLog | undefined): Promise<Map<unknown, Copy[]>> => {
    const around = { context, redactor: known.redactor, log, clients, windows, found, startTimes, now: Date.now() };
    return new Map(
      await Promise.all(
        chosen.map(async (server) => [keyOf(server), await copiesOfServer(server, known, processes, around)] as const),
      ),
    );
  };
  const problems: FileProblem[] = [];
  const copies = await readEventLog(context.stateDir, look).catch((error) => {
    problems.push({ file: databaseFile(context.stateDir), message: messageOf(error) });
    return look(undefined);
  });
  return {
    processes,
    found,
    relays: known.servers.flatMap(({ relays }) => relays),
    callers: windows.find(({ isCallers }) => isCallers),
    copiesOf: (server) =>
      (copies.get(keyOf(server)) ?? []).filter(({ relay }) => !relay || server.relays.includes(relay)),
    problems,
  };
}
