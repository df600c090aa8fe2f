import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { HOUR_MS } from '../../core/clock.ts';
import type { Failure } from '../../core/diagnosis.ts';
import { classify } from '../../diagnosis/classify.ts';
import { type CallHealth, judgeCalls } from '../../diagnosis/copies/calls.ts';
import { faultOfCopy, type LoggedFailure } from '../../diagnosis/copies/unsupervised.ts';
import { lastConnection } from '../../diagnosis/log/client-calls.ts';
import { parseLog } from '../../diagnosis/log/parsed-log.ts';
import type { EventLog } from '../../store/reader.ts';
import type { Context } from '../context.ts';
import { type LogScope, readClientLog } from '../evidence/client-log.ts';
import { type LoadedServers, rankOf } from '../load.ts';
import { type ClientWindow, isWindowId, windowId } from '../processes/client-windows.ts';
import type { ProcessList } from '../processes/process-list.ts';
import { loads, type ServerProcess, type ServerProcesses } from '../processes/server-processes.ts';
import { hasUnreadInput } from '../processes/unread-input.ts';
import { type Copy, faultOfCalls } from './copy.ts';

/** How long a log's word stands where no window of its client can be seen. */
const RECENT_MS = { failed: 24 * HOUR_MS, dropped: HOUR_MS, degraded: HOUR_MS };
/** A process that began this close to a logged launch may be the one that was launched. */
const SAME_LAUNCH_MS = 3000;
const MAX_CALLS = 20;

export interface CopySources {
  context: Context;
  known: LoadedServers;
  log: EventLog | undefined;
  processes: ProcessList;
  windows: readonly ClientWindow[];
  found: ServerProcesses;
  /** When a window, or a process of one that matches no entry, was started. */
  startTimes: ReadonlyMap<number, number>;
  now: number;
}

/** The entry's placeholders were the client's to fill in, so they are no evidence. */
function factsOf({ command, args, url }: ConfiguredServer, platform: NodeJS.Platform): Failure {
  const literal = (text: string | null): string | undefined => (text === null || text.includes('{') ? undefined : text);
  return { command: literal(command), args: args.filter(literal), url: literal(url), platform };
}

function classifyLog(failure: Failure, time: number): LoggedFailure {
  const diagnosis = classify(failure);
  const { phase, ended, hang } = parseLog(failure);
  const failedStart = phase === 'startup' && (ended || hang || diagnosis.permanent) ? 'start failed' : undefined;
  const lost = ended ? 'ended' : hang ? 'silent' : undefined;
  return { diagnosis, time, outcome: phase === 'running' ? lost : failedStart };
}

async function logOf(
  entry: ConfiguredServer,
  client: ClientDescriptor | undefined,
  scope: LogScope,
  { context, known }: CopySources,
): Promise<Copy['log']> {
  const log = client && (await readClientLog(context, client, entry, scope));
  if (!log) return undefined;
  let failure: LoggedFailure | undefined;
  const classified = (): LoggedFailure => {
    failure ??= classifyLog({ ...factsOf(entry, context.platform), stderr: known.redactor.text(log.text) }, log.time);
    return failure;
  };
  return { file: log.file, time: log.time, connection: lastConnection(log.text), classified };
}

/** A log is a window's if it names its session, or if no other window could have written it. */
function scopeOf(window: ClientWindow, { windows, startTimes }: CopySources): LogScope | undefined {
  const { client, project, sessions, process } = window;
  const since = (startTimes.get(process.pid) ?? 0) - SAME_LAUNCH_MS;
  if (sessions.length > 0) return { since, project: null, sessions };
  const isRival = (other: ClientWindow): boolean =>
    other !== window && other.client === client && (other.project ?? project) === project;
  return windows.some(isRival) ? undefined : { since, project: project ?? null };
}

function recordedOf({ name }: ConfiguredServer, window: ClientWindow, log: EventLog | undefined): Copy['recorded'] {
  const [last] = log?.events({ name, relay: windowId(window), types: ['seen', 'drop'], limit: 1 }) ?? [];
  return last && { pid: last.pid, goneAt: last.type === 'drop' ? Date.parse(last.time) : undefined };
}

/** Entries that nothing tells apart share their processes in order, if there are enough to go round. */
function processOf(entry: ConfiguredServer, running: readonly ServerProcess[]): ServerProcess | 'unsure' | undefined {
  const own = running.filter(({ entries }) => entries.includes(entry));
  const twins = [...new Set(own[0]?.entries.map(({ name }) => name))];
  if (twins.length <= 1) return own.at(-1);
  return own.length >= twins.length ? own[twins.indexOf(entry.name)] : 'unsure';
}

function callsIn(log: Copy['log'], entry: ConfiguredServer, { known, context }: CopySources): CallHealth {
  const lines = log?.connection?.calls
    .slice(-MAX_CALLS)
    .map((line) => ({ ...line, text: line.text && known.redactor.text(line.text) }));
  return lines ? judgeCalls(lines, factsOf(entry, context.platform)) : { kind: 'unseen' };
}

async function judged(
  entry: ConfiguredServer,
  copy: Omit<Copy, 'calls'>,
  own: ServerProcess | undefined,
  sources: CopySources,
): Promise<Copy> {
  const { isRunning, log, recorded, window } = copy;
  const connection = log?.connection;
  const calls: CallHealth = connection?.stage === 'connected' ? callsIn(log, entry, sources) : { kind: 'unseen' };
  const facts = {
    isRunning,
    // Ctrl+Z stops a client with all its servers.
    stoppedPid: window?.process.suspended ? undefined : own?.chain.findLast(({ suspended }) => suspended)?.pid,
    hasUnreadInput: connection?.unanswered && (await hasUnreadInput(own?.input)),
    connection,
    logged: () => log?.classified(),
    seen: recorded,
  };
  const fault = faultOfCopy(facts, sources.now) ?? faultOfCalls(calls, 'client log');
  return { ...copy, process: own?.root, calls, fault };
}

async function copyIn(window: ClientWindow, entry: ConfiguredServer, sources: CopySources): Promise<Copy> {
  const scope = scopeOf(window, sources);
  const log = scope && (await logOf(entry, window.client, scope, sources));
  if (entry.transport !== 'stdio') return judged(entry, { window, log, isRunning: undefined }, undefined, sources);
  const recorded = recordedOf(entry, window, sources.log);
  const running = sources.found.ofWindow.get(window) ?? [];
  const unknown = running.filter(({ entries }) => entries.length === 0);
  // After an edit of its entry, a copy is known only as the process that was seen before.
  const wasSeen = ({ root }: ServerProcess): boolean => recorded?.goneAt === undefined && root.pid === recorded?.pid;
  const matched = processOf(entry, running) ?? unknown.find(wasSeen);
  const own = matched === 'unsure' ? undefined : matched;
  // A script may have replaced itself with a program that we cannot tell from the window's other children.
  const launchedAt = log?.connection?.launchedAt;
  const mayBeIt = ({ root }: ServerProcess): boolean =>
    !launchedAt || Math.abs((sources.startTimes.get(root.pid) ?? launchedAt) - launchedAt) < SAME_LAUNCH_MS;
  const isUnsure = matched === 'unsure' || (!recorded && unknown.some(mayBeIt));
  return judged(entry, { window, log, recorded, isRunning: own ? true : isUnsure ? undefined : false }, own, sources);
}

/** How the last run ended, as far as its client's log or its manager told, where no window accounts for it now. */
async function lastRun(entry: ConfiguredServer, sources: CopySources): Promise<Copy[]> {
  const { name, client, project } = entry;
  const { now } = sources;
  const descriptor = sources.known.clients.find(({ id }) => id === client);
  const log = await logOf(entry, descriptor, { since: now - RECENT_MS.failed, project }, sources);
  const types = ['seen', 'drop', 'checked'] as const;
  const [event] = sources.log?.events({ name, client, project: project ?? undefined, types, limit: 1 }) ?? [];
  const eventAt = Date.parse(event?.time ?? '');
  const sawDrop =
    event?.type === 'drop' && isWindowId(event.relay) && eventAt >= (log?.connection?.launchedAt ?? log?.time ?? 0);
  if (!log && !sawDrop) return [];
  const recorded = sawDrop ? { pid: event.pid, goneAt: eventAt } : undefined;
  const copy = await judged(entry, { log, recorded, isRunning: sawDrop ? false : undefined }, undefined, sources);
  const fault = copy.fault ?? faultOfCalls(callsIn(log, entry, sources), 'client log');
  const isCleared = fault?.isFailedStart && event?.type === 'checked' && eventAt > fault.time;
  const stands = fault && !isCleared && now - (log?.time ?? eventAt) < RECENT_MS[fault.state];
  return [{ ...copy, isRunning: undefined, calls: { kind: 'unseen' }, fault: stands ? fault : undefined }];
}

/** Whether another entry of its name wins in this window. */
function isHidden(entry: ConfiguredServer, window: ClientWindow, { servers }: LoadedServers): boolean {
  const wins = (other: ConfiguredServer | undefined): boolean =>
    other?.name === entry.name &&
    other.client === entry.client &&
    other.approved &&
    rankOf(other) < rankOf(entry) &&
    loads(window, other);
  return window.project !== undefined && servers.some(({ configured }) => wins(configured));
}

/** The copies of an entry that clients run without a relay. */
export async function unsupervisedCopies(entry: ConfiguredServer, sources: CopySources): Promise<Copy[]> {
  // A window that has run the entry had approved it, even where we cannot see the approval.
  const isWantedIn = ({ project = '' }: ClientWindow, hasRun: boolean): boolean =>
    entry.enabled && (entry.approved || hasRun) && !entry.disabledInProjects.includes(project);
  const windows = sources.windows.filter((window) => loads(window, entry) && !isHidden(entry, window, sources.known));
  const inWindows = await Promise.all(windows.map((window) => copyIn(window, entry, sources)));
  const isOfNote = ({ process, fault, window, log, recorded }: Copy): boolean =>
    process !== undefined ||
    (window !== undefined &&
      isWantedIn(window, recorded !== undefined) &&
      Boolean(fault ?? log ?? recorded ?? (window.isCallers && window.client)));
  const elsewhere = sources.found.ofOthers.filter(({ entries }) => entries.length === 1 && entries[0] === entry);
  const copies = [
    ...inWindows.filter(isOfNote),
    ...(await Promise.all(elsewhere.map((own) => judged(entry, { isRunning: true }, own, sources)))),
  ];
  return copies.length > 0 ? copies : lastRun(entry, sources);
}
