import { Expansion } from '../../clients/expansion.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import type { FileProblem } from '../../core/client-entries.ts';
import { messageOf, unlessRefused } from '../../core/errors.ts';
import { mapValues } from '../../core/json.ts';
import { databaseFile } from '../../store/database.ts';
import { type EventLog, readEventLog } from '../../store/reader.ts';
import { hostProcesses } from '../../system/processes/host-processes.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import type { Context } from '../context.ts';
import type { KnownServer, LoadedServers } from '../load.ts';
import { type ClientWindow, findWindows } from '../processes/client-windows.ts';
import { ProcessList } from '../processes/process-list.ts';
import { findServerProcesses, type Launched, type ServerProcesses } from '../processes/server-processes.ts';
import { type Copy, isCallers } from './copy.ts';
import { withOwnFix } from './own-fix.ts';
import { failedLastRun, relayedCopy } from './supervised.ts';
import { type CopySources, unsupervisedCopies } from './unsupervised.ts';

/** Who runs which server now, and how each copy fares. */
export interface Running {
  known: LoadedServers;
  processes: ProcessList;
  found: ServerProcesses;
  /** The window that started this manager. */
  callers: ClientWindow | undefined;
  /** Also of a server that was narrowed to a project. */
  copiesOf(server: KnownServer): Copy[];
  problems: FileProblem[];
}

function launchedBy(context: Context, { configured: entry, descriptor }: KnownServer): Launched[] {
  if (!entry || entry.command === null) return [];
  const { command, args } = entry;
  const expansion = new Expansion(context, entry, descriptor);
  const env = mapValues(entry.env, (value) => (value.includes('{') ? undefined : value));
  // Some values only its client can fill in.
  const launch = unlessRefused(() => ({
    command: expansion.text(command, 'command'),
    args: args.map((arg) => expansion.text(arg, 'args')),
    env,
  }));
  return launch ? [{ entry, launch }] : [];
}

/** Ages are asked for only where they decide something, as that costs a program's start outside Linux. */
async function startTimesOf({ ofWindow }: ServerProcesses, { platform }: Context): Promise<Map<number, number>> {
  const unknown = [...ofWindow.values()].flat().filter(({ entries }) => entries.length === 0);
  const roots = [...[...ofWindow.keys()].map(({ process }) => process), ...unknown.map(({ root }) => root)];
  const pids = roots.map(({ pid }) => pid);
  const usage = await measureTrees(pids, platform, roots);
  return new Map([...usage].map(([pid, { uptimeMs }]) => [pid, Date.now() - uptimeMs]));
}

function windowOfRelay({ clientPid }: RelayStatus, { processes, windows }: CopySources): ClientWindow | undefined {
  const process = processes.behindWrappers(clientPid);
  if (!process) return undefined;
  return windows.find((window) => window.process === process) ?? { process, sessions: [], isCallers: false };
}

/**
 * Codex's daemon starts the servers of all its windows. Of several copies under the caller's process, its own is the one
 * in its project that was started together with this manager.
 */
function withOneCallers(copies: Copy[], { processes, context: { caller } }: CopySources): Copy[] {
  const startOf = (pid: number | undefined): number => processes.get(pid ?? 0)?.startedAt ?? 0;
  const isElsewhere = ({ relay }: Copy): number => Number(relay?.project !== caller.project);
  const distance = ({ relay }: Copy): number => Math.abs(startOf(relay?.relayPid) - startOf(process.pid));
  const [own] = copies.filter(isCallers).sort((a, b) => isElsewhere(a) - isElsewhere(b) || distance(a) - distance(b));
  return copies.map((copy) =>
    copy === own || !copy.window ? copy : { ...copy, window: { ...copy.window, isCallers: false } },
  );
}

async function copiesOfServer(server: KnownServer, sources: CopySources): Promise<Copy[]> {
  const { configured, relays } = server;
  if (configured && !configured.supervised) return unsupervisedCopies(configured, sources);
  const { log, now, found, context } = sources;
  const relayed = relays.map((relay) => ({
    ...relayedCopy(relay, log, now, context.platform),
    window: windowOfRelay(relay, sources),
  }));
  // A window that was opened before the entry was adopted still runs the server itself.
  const direct = [...found.ofWindow].flatMap(([window, running]): Copy[] => {
    const own =
      configured &&
      running.find(
        ({ entries }) => entries.includes(configured) && entries.every(({ name }) => name === configured.name),
      );
    return own ? [{ window, process: own.root, isRunning: true, calls: { kind: 'unseen' } }] : [];
  });
  const live = [...withOneCallers(relayed, sources), ...direct];
  const lastRun = live.length === 0 && log ? failedLastRun(server, log, now, context.platform) : undefined;
  return (lastRun ? [lastRun] : live).map(({ fault, ...copy }) => ({
    ...copy,
    fault: fault && { ...fault, diagnosis: withOwnFix(fault.diagnosis, server) },
  }));
}

/** Looks at the process table, the clients' logs and the event log, for the servers in `chosen`. It starts nothing. */
export async function findRunning(
  context: Context,
  known: LoadedServers,
  chosen: readonly KnownServer[],
): Promise<Running> {
  // A system may refuse to list its processes.
  const processes = new ProcessList(await hostProcesses(context.platform).catch(() => []), context);
  const windows = findWindows(processes, known.clients, context);
  const launched = known.servers.flatMap((server) => launchedBy(context, server));
  const found = findServerProcesses(processes, windows, launched);
  const startTimes = await startTimesOf(found, context);
  const keyOf = ({ configured, name, client, project }: KnownServer): unknown =>
    configured ?? JSON.stringify([name, client, project]);
  const look = async (log: EventLog | undefined): Promise<Map<unknown, Copy[]>> => {
    const sources = { context, known, log, processes, windows, found, startTimes, now: Date.now() };
    const pairs = chosen.map(async (server) => [keyOf(server), await copiesOfServer(server, sources)] as const);
    return new Map(await Promise.all(pairs));
  };
  const problems: FileProblem[] = [];
  const copies = await readEventLog(context.stateDir, look).catch((error) => {
    problems.push({ file: databaseFile(context.stateDir), message: messageOf(error) });
    return look(undefined);
  });
  return {
    known,
    processes,
    found,
    callers: windows.find(({ isCallers }) => isCallers),
    copiesOf: (server) =>
      (copies.get(keyOf(server)) ?? []).filter(({ relay }) => !relay || server.relays.includes(relay)),
    problems,
  };
}
