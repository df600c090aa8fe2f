import { askRelay } from '../../control/client.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import { messageOf } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerIdentity, ServerSelector, ServerState } from '../../core/servers.ts';
import { count } from '../../core/text.ts';
import { Blocked } from '../../core/ways.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, isCallers, leadingCopy } from '../../servers/copies/copy.ts';
import { findRunning, type Running } from '../../servers/copies/running.ts';
import { isDirect, type KnownServer, type LoadedServers, loadServers } from '../../servers/load.ts';
import { ambiguity, callersServers, describeServer, filterServers, prefer } from '../../servers/select.ts';
import { runSameLaunch } from '../../share/hosts.ts';
import { hasTools, howTo, reconnectStep } from '../advice.ts';

interface RestartResult extends ServerIdentity {
  /** `failed`: it was started again and is still not up. `unreachable`: there is no relay to do it. */
  outcome: 'restarted' | 'skipped' | 'failed' | 'unreachable';
  state: ServerState;
  pid: number | null;
  previousPid: number | null;
  message: string;
}

export interface Restarts {
  ok: boolean;
  servers: RestartResult[];
}

export interface RestartOptions {
  /** Also a copy that is healthy. */
  force?: boolean;
  /** In every window, and not only the caller's own. */
  allWindows?: boolean;
}

interface Connection {
  server: KnownServer;
  copy: Copy;
  relay: RelayStatus;
}

const connectionsOf = (servers: readonly KnownServer[], { copiesOf }: Running): Connection[] =>
  servers.flatMap((server) =>
    copiesOf(server).flatMap((copy) => (copy.relay ? { server, copy, relay: copy.relay } : [])),
  );

export function verdict(
  restarted: boolean,
  { state, pid, lastFailure }: RelayStatus,
  forWhom = '',
): Pick<RestartResult, 'outcome' | 'message'> {
  if (!restarted) return { outcome: 'skipped', message: `Left alone, as it is ${state}. Force restarts it anyway.` };
  if (state === 'dropped' || state === 'failed') {
    const message = `Started again, but it is ${state}. ${lastFailure?.summary} Fix: ${lastFailure?.fix}`;
    return { outcome: 'failed', message };
  }
  const now = state === 'starting' ? 'still starting' : state;
  const message = `Restarted${forWhom}, and ${now}${pid === null ? '' : ` (pid ${pid})`}. Its in-memory state is gone.`;
  return { outcome: 'restarted', message };
}

async function restartConnection(
  context: Context,
  { server, copy, relay }: Connection,
  force = false,
): Promise<RestartResult> {
  const { name } = server;
  const who = { name, client: relay.client ?? server.client, project: relay.project, previousPid: relay.pid };
  try {
    // A relay knows only whether its server answers, and not whether the answers are of use.
    const input = { force: force || copy.calls.kind === 'failing' };
    const { restarted, status, unapplied } = await askRelay(context, relay.relay, 'restart', input);
    // An edit may have ended the sharing, or changed who takes part in it.
    const isStillShared = relay.shared && status.shared && runSameLaunch(relay.shared.host, status.shared.host);
    const sharers = (isStillShared && relay.shared?.connections) || 1;
    const { outcome, message } = verdict(
      restarted,
      status,
      sharers > 1 ? ` for the ${sharers} connections that share it` : '',
    );
    return {
      ...who,
      state: status.state,
      pid: status.pid,
      outcome,
      message: `${message} ${(restarted && unapplied) || ''}`.trim(),
    };
  } catch (error) {
    return { ...who, state: 'stopped', pid: null, outcome: 'unreachable', message: messageOf(error) };
  }
}

/** The other relays of a shared process follow the one that replaces it, unless its entry now starts something else. */
async function restartProcess(context: Context, connections: Connection[], force?: boolean): Promise<RestartResult[]> {
  const results: RestartResult[] = [];
  for (const connection of connections) {
    const { relay, shared } = connection.relay;
    const now = results.length > 0 && (await askRelay(context, relay, 'status', {}).catch(() => undefined));
    if (!now || now.shared?.host === shared?.host) results.push(await restartConnection(context, connection, force));
  }
  return results;
}

async function restartEach(context: Context, connections: Connection[], force?: boolean): Promise<RestartResult[]> {
  const processes = [...groupBy(connections, ({ relay }) => relay.shared?.host ?? relay.relay).values()];
  return (await Promise.all(processes.map((own) => restartProcess(context, own, force)))).flat();
}

function unreachable(context: Context, server: KnownServer, { copiesOf }: Running): RestartResult {
  const { name, client, project, descriptor } = server;
  const copy = leadingCopy(copiesOf(server));
  const isStopped = !isDirect(server) && !copy?.process;
  const why = isStopped ? 'no client is running it' : 'it is unsupervised, so only its client can reconnect it';
  const reconnect = client === null ? '' : `${reconnectStep(descriptor, name)} `;
  const adopt = isDirect(server) ? `\nTo supervise it from then on, ${howTo(context, 'adopt', name)}` : '';
  const state = copy?.fault?.state ?? (isStopped ? 'stopped' : 'unsupervised');
  const pid = copy?.process?.pid ?? null;
  const message = `Not restarted: ${why}. ${reconnect}${adopt}`.trim();
  return { name, client, project, state, pid, previousPid: pid, outcome: 'unreachable', message };
}

/** A command that an assistant runs in its shell belongs to that assistant's window too. */
function isInCallersWindow(copy: Copy, { processes, callers }: Running): boolean {
  return callers
    ? isCallers(copy)
    : copy.window !== undefined && processes.isWithin(process.pid, copy.window.process.pid);
}

/** Where none is the caller's own, another window's healthy copy is not to be lost on a guess. */
function meant(
  context: Context,
  all: Connection[],
  running: Running,
  selector: ServerSelector,
  { force }: RestartOptions,
): Connection[] {
  const isOwn = ({ copy }: Connection): boolean => isInCallersWindow(copy, running);
  const chosen = prefer(all, isOwn);
  const places = chosen.map(({ relay }) => relay);
  if (new Set(places.map(describeServer)).size > 1) throw ambiguity(selector.name, places);
  const isNamed = !hasTools(context) || selector.client !== undefined || selector.project !== undefined;
  if (all.some(isOwn) || !force || (all.length === 1 && isNamed)) return chosen;
  throw new Blocked(`"${selector.name}" runs in ${count(all.length, 'window')}, and not in yours.`, {
    kind: 'all-windows',
  });
}

function summed(servers: RestartResult[], { redactor }: LoadedServers): Restarts {
  const ok = servers.every(({ outcome }) => outcome === 'restarted' || outcome === 'skipped');
  return { ok, servers: redactor.data(servers) };
}

/** Replaces the caller's own copy of a server. A healthy one is left alone unless `force` is set. */
export async function restartServer(
  context: Context,
  { relay, ...selector }: ServerSelector & { relay?: string },
  options: RestartOptions,
): Promise<Restarts> {
  const known = await loadServers(context);
  const named = callersServers(context, known.servers, selector);
  const isWide = relay !== undefined || options.allWindows;
  const chosen = isWide ? filterServers(context, known.servers, selector) : named;
  const running = await findRunning(context, known, [...chosen, ...named]);
  const all = connectionsOf(chosen, running).filter(
    (connection) => relay === undefined || connection.relay.relay === relay,
  );
  if (all.length === 0) {
    const results = named.map((server) => unreachable(context, server, running));
    return summed(results, known);
  }
  const connections = isWide ? all : meant(context, all, running, selector, options);
  return summed(await restartEach(context, connections, options.force), known);
}

/** Restarts every supervised server that is unwell, or with `force` every one. A client that asks means its own window. */
export async function restartAll(
  context: Context,
  scope: Omit<ServerSelector, 'name'>,
  { force, allWindows }: RestartOptions,
): Promise<Restarts> {
  const known = await loadServers(context);
  const chosen = filterServers(context, known.servers, scope).filter(({ relays }) => relays.length > 0);
  const running = await findRunning(context, known, chosen);
  const all = connectionsOf(chosen, running);
  const meansOwn = hasTools(context) && !allWindows && scope.client === undefined && scope.project === undefined;
  const own = all.filter(({ copy }) => isCallers(copy));
  // An editor may serve several projects from one process.
  const connections = meansOwn ? prefer(own, ({ relay }) => relay.project === context.caller.project) : all;
  return summed(await restartEach(context, connections, force), known);
}
