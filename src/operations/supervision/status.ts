import { resolve } from 'node:path';
import { readRecords, type StoredRecord } from '../../catalog/records.ts';
import { isToolShown, toolListsIn } from '../../catalog/tool-lists.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import type { ConfiguredServer, FileProblem, Scope } from '../../core/client-entries.ts';
import { DAY_MS } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { MIB } from '../../core/limits.ts';
import { isAbout, type ServerIdentity, type ServerSelector, type ServerState } from '../../core/servers.ts';
import { estimateTokens } from '../../core/tokens.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, isCallers, pidOf } from '../../servers/copies/copy.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { fallbackOf } from '../../servers/fallback.ts';
import {
  distinctProblems,
  isDirect,
  type KnownServer,
  type LoadedServers,
  loadServers,
  loggedName,
} from '../../servers/load.ts';
import { type Variant, variantsOf } from '../../servers/namesakes.ts';
import { adoptableAmong, newAmong } from '../../servers/new-servers.ts';
import { pinChangeOf, recordOf } from '../../servers/pins.ts';
import { matchServers } from '../../servers/select.ts';
import { databaseFile } from '../../store/database.ts';
import { EventLog, readEventLog, type ServerUsage } from '../../store/reader.ts';
import { isWritable } from '../../sync/engine/selection.ts';
import type { Usage } from '../../system/processes/row.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import { dashboardAddress, fixWithoutRelay, reconnectStep } from '../advice.ts';
import { type Saving, savingsOf } from './savings.ts';
import { listServices, type ServiceReport } from './services.ts';

const COSTLY = { tokens: 1000, memoryBytes: 100 * MIB };
/** A server is not called unused before its calls have been counted for this long. */
const UNUSED_AFTER_MS = 7 * DAY_MS;

/** A window's copy of a server, or a server that no window runs. */
export interface StatusRow
  extends ServerIdentity,
    Variant,
    Pick<RelayStatus, 'transport' | 'pid' | 'restarts' | 'latencyMs' | 'lastSeen' | 'retryInMs' | 'lastFailure'> {
  state: ServerState;
  scope: Scope | null;
  enabled: boolean;
  /** Why its client does not start it in the working directory, or in the entry's own project. Null for a window's copy. */
  untrusted: string | null;
  supervised: boolean;
  /** Whether `adopt` takes its entry with all the others, or only when it is named. Null where there is nothing to adopt. */
  adoption: 'all' | 'named' | null;
  relay: string | null;
  /** The client's process, which tells its windows apart. */
  clientPid: number | null;
  /** It is in the window that started this manager. */
  isCallers: boolean;
  uptimeMs: number | null;
  /** How many connections use its process, where that is shared. Their rows then repeat its pid and its figures. */
  sharedBy: number | null;
  /** The process that runs it for them. */
  hostPid: number | null;
  /** Of the server's whole process tree. */
  memoryBytes: number | null;
  cpuPercent: number | null;
  /** What is wrong now. */
  error: string | null;
  fix: string | null;
  /** Of the tools that the client is shown, where they have been seen. */
  tools: number | null;
  tokens: number | null;
  /** In the event log. Null where no relay counts them. */
  calls: number | null;
  costlyAndUnused: boolean;
  /** How its tools differ from the pinned ones. */
  toolsChanged: string | null;
  /** Why an earlier version of its package runs in place of the latest release. */
  fallback: string | null;
}

export interface Status {
  servers: StatusRow[];
  /** Those that were added since `setup`, and that `adopt --new` would supervise. */
  newServers: ServerIdentity[];
  /** Of all these servers' processes, with a shared one counted once. */
  memoryBytes: number;
  savings: Saving[];
  services: ServiceReport[];
  problems: FileProblem[];
  /** The dashboard's address, unless it is off. */
  dashboard: string | null;
}

interface RowSources extends Pick<LoadedServers, 'settings' | 'redactor' | 'servers'> {
  variantOf(server: KnownServer): Variant;
  /** The entries that `adopt` takes without being given a name. */
  adoptable: Set<ConfiguredServer>;
  userHome: string;
  stateDir: string;
  usage: Map<number, Usage>;
  records: Map<string, StoredRecord[]>;
  calls: Map<string, ServerUsage[]>;
  /** The names whose calls have been counted for long enough to judge. */
  longWatched: Set<string>;
}

function relayFacts(relay: RelayStatus): Partial<StatusRow> {
  const { client, project, state, transport, pid, restarts, latencyMs, lastSeen, retryInMs, lastFailure } = relay;
  const facts = { project, state, transport, pid, restarts, latencyMs, lastSeen, retryInMs, lastFailure };
  const hostPid = relay.shared?.hostPid ?? null;
  const sharedBy = relay.shared ? (relay.shared.connections ?? 1) : null;
  return { ...facts, ...(client && { client }), relay: relay.relay, supervised: true, sharedBy, hostPid };
}

function faultFacts({ fault, relay, window }: Copy, server: KnownServer): Partial<StatusRow> {
  if (!fault) return {};
  const { state, diagnosis, time } = fault;
  const client = window?.client ?? server.descriptor;
  const fix = !relay && isDirect(server) ? fixWithoutRelay(fault, reconnectStep(client, server.name)) : diagnosis.fix;
  const isFailure = !relay || fault.source !== 'relay';
  return {
    state,
    error: diagnosis.summary,
    fix,
    ...(isFailure && { lastFailure: { ...diagnosis, fix, time: new Date(time).toISOString() } }),
  };
}

function copyFacts(copy: Copy, server: KnownServer, sources: RowSources): Partial<StatusRow> {
  const { relay, process, window } = copy;
  return {
    ...(window && { clientPid: window.process.pid, project: window.project ?? server.project }),
    ...(process && { pid: process.pid, state: 'unsupervised', supervised: false }),
    ...(relay && relayFacts(relay)),
    ...sources.usage.get(pidOf(copy) ?? 0),
    ...faultFacts(copy, server),
    isCallers: isCallers(copy),
  };
}

function costs(
  server: KnownServer,
  who: ServerIdentity & Pick<RelayStatus, 'shared'>,
  sources: RowSources,
): Pick<StatusRow, 'tools' | 'tokens' | 'calls' | 'toolsChanged'> {
  const records = sources.records.get(who.name) ?? [];
  // The relays of one process note its tools at the same moment, and one's note may replace another's.
  const sharers = who.shared
    ? sources.servers.flatMap(({ relays }) => relays).filter(({ shared }) => shared?.host === who.shared?.host)
    : [];
  const stored = [who, ...sharers].map((one) => recordOf(records, one)).find(Boolean);
  const lists = toolListsIn(server.entry, who, sources.userHome, server.configured?.tools);
  const shown = stored?.record.latest.tools.filter(({ definition }) => isToolShown(definition.name, lists));
  // A user-wide server's calls count in every project.
  const counted = (sources.calls.get(who.name) ?? []).filter((row) =>
    isAbout({ ...who, project: server.project }, row),
  );
  return {
    tools: shown?.length ?? null,
    tokens: shown?.reduce((sum, { definition }) => sum + estimateTokens(definition), 0) ?? null,
    calls: isDirect(server) ? null : counted.reduce((sum, { calls }) => sum + calls, 0),
    toolsChanged: (stored && pinChangeOf(stored, sources)?.summary) ?? null,
  };
}

function rowOf(server: KnownServer, copy: Copy | undefined, sources: RowSources): StatusRow {
  const { name, client, project, configured, entry } = server;
  const row = {
    name,
    client,
    project,
    ...sources.variantOf(server),
    state: isDirect(server) ? 'unsupervised' : 'stopped',
    pid: null,
    restarts: 0,
    latencyMs: null,
    lastSeen: null,
    memoryBytes: null,
    cpuPercent: null,
    error: null,
    fix: null,
    retryInMs: null,
    lastFailure: null,
    supervised: configured?.supervised ?? entry?.supervise !== false,
    adoption:
      configured && isDirect(server) && isWritable(configured)
        ? sources.adoptable.has(configured)
          ? 'all'
          : 'named'
        : null,
    relay: null,
    clientPid: null,
    isCallers: false,
    uptimeMs: null,
    sharedBy: null,
    hostPid: null,
    scope: configured?.scope ?? null,
    transport: configured?.transport ?? server.definition?.transport ?? 'stdio',
    enabled: (configured ?? entry)?.enabled !== false && !copy?.relay?.isOff,
    untrusted: copy?.window || copy?.isRunning || copy?.relay ? null : (configured?.distrust?.reason ?? null),
    fallback: fallbackOf(server, sources.stateDir),
    ...costs(server, copy?.relay ?? server, sources),
    ...(copy && copyFacts(copy, server, sources)),
  } satisfies Omit<StatusRow, 'costlyAndUnused'>;
  const isCostly = (row.tokens ?? 0) >= COSTLY.tokens || (row.memoryBytes ?? 0) >= COSTLY.memoryBytes;
  const isUnused = row.calls === 0 && sources.longWatched.has(loggedName(server));
  return { ...row, costlyAndUnused: row.enabled && isCostly && isUnused };
}

function callCounts(log: EventLog, servers: readonly KnownServer[]): Pick<RowSources, 'calls' | 'longWatched'> {
  const names = [...new Set(servers.filter((server) => !isDirect(server)).map(loggedName))];
  const longWatched = names.filter((name) => Date.now() - (log.firstStart(name) ?? Date.now()) >= UNUSED_AFTER_MS);
  return { calls: groupBy(log.callsByServer(), (row) => row.name), longWatched: new Set(longWatched) };
}

/** The live state of every server, or of those chosen. It starts nothing. */
export async function status(context: Context, selector: Partial<ServerSelector> = {}): Promise<Status> {
  const [known, host] = await Promise.all([loadServers(context), listServices(context)]);
  const chosen = matchServers(context, known.servers, selector);
  const { records, problems } = readRecords(context.stateDir, selector.name);
  const running = await findRunning(context, known, chosen);
  const project = selector.project && resolve(context.cwd, selector.project);
  const isInProject = ({ window, relay }: Copy): boolean =>
    !project || relay !== undefined || (window?.project ?? project) === project;
  const copiesOf = (server: KnownServer): Copy[] => running.copiesOf(server).filter(isInProject);
  const pids = chosen.flatMap(copiesOf).flatMap((copy) => pidOf(copy) ?? []);
  const usage = await measureTrees([...new Set(pids)], context.platform, running.processes.all);
  const relays = chosen.flatMap(copiesOf).flatMap(({ relay }) => relay ?? []);
  const read = (log: EventLog): ReturnType<typeof callCounts> & Pick<Status, 'savings'> => ({
    ...callCounts(log, chosen),
    savings: savingsOf(relays, usage, known, log),
  });
  const { savings, ...logged } = await readEventLog(context.stateDir, read).catch((error) => {
    problems.push({ file: databaseFile(context.stateDir), message: messageOf(error) });
    return read(EventLog.EMPTY);
  });
  const sources = {
    ...known,
    ...logged,
    adoptable: adoptableAmong(context, known, chosen),
    variantOf: variantsOf(context, known.servers),
    userHome: context.userHome,
    stateDir: context.stateDir,
    usage,
    records: groupBy(records, ({ record }) => record.name),
  };
  const servers = chosen.flatMap((server) => {
    const copies = copiesOf(server);
    return (copies.length > 0 ? copies : [undefined]).map((copy) => rowOf(server, copy, sources));
  });
  return known.redactor.data({
    servers,
    newServers: newAmong(context, known, chosen),
    memoryBytes: [...usage.values()].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
    savings,
    services: host.services,
    problems: distinctProblems([...known.problems, ...host.problems, ...problems, ...running.problems]),
    dashboard: dashboardAddress(known.settings),
  });
}
