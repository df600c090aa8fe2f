import type { RelayStatus } from '../../control/protocol.ts';
import type { FileProblem } from '../../core/client-entries.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { UserError } from '../../core/errors.ts';
import { symptomOf } from '../../core/launch-error.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import { classify } from '../../diagnosis/classify.ts';
import { probeLaunch } from '../../mcp-client/probe/launch.ts';
import { nothingSeen } from '../../mcp-client/probe/observe.ts';
import { probeRelay } from '../../mcp-client/probe/relay.ts';
import { type Probed, type ProbeReport, toProbed } from '../../mcp-client/probe/report.ts';
import { reasonNotInProject } from '../../servers/call-target.ts';
import { asItsClient, withDoubt } from '../../servers/client-environment.ts';
import type { Context } from '../../servers/context.ts';
import { findHolder } from '../../servers/copies/holder.ts';
import { inOwnTerms } from '../../servers/copies/own-fix.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { type KnownServer, type LoadedServers, loadServers } from '../../servers/load.ts';
import {
  candidatesFor,
  describeServer,
  filterServers,
  launchOf,
  reasonNotToStart,
  selectServer,
} from '../../servers/select.ts';
import { rememberProbed } from './remember-probed.ts';

export interface ServerProbe extends ServerIdentity, ProbeReport {
  /** `relay` where the client's own copy was asked, `launch` where the probe had one to itself. */
  via: 'relay' | 'launch';
}

export interface ProbeRound {
  ok: boolean;
  servers: ServerProbe[];
  skipped: (ServerIdentity & { reason: string })[];
  problems: FileProblem[];
}

export interface ProbeLimits {
  timeoutMs?: number;
  /** For a look at all servers, which must not leave each idle one running. A fresh copy is tried in its place. */
  sparesIdle?: boolean;
  /** Measuring a live copy costs a reading of the process table. */
  skipsMemory?: boolean;
  /** For a diagnosis from records alone, which may start or wake no server. */
  triesNothing?: boolean;
}

const FITTEST_FIRST = ['connected', 'degraded', 'starting', 'idle', 'dropped', 'failed', 'stopped'];

function fittestRelay({ relays }: KnownServer): RelayStatus | undefined {
  return relays.toSorted((a, b) => FITTEST_FIRST.indexOf(a.state) - FITTEST_FIRST.indexOf(b.state))[0];
}

/** Why this server may not be probed, if it may not. One that its client is running needs no leave to be asked. */
export function reasonNotToProbe(context: Context, server: KnownServer): string | undefined {
  return server.relays.length > 0 ? undefined : (reasonNotToStart(server) ?? reasonNotInProject(context, server));
}

async function runProbe(
  context: Context,
  server: KnownServer,
  redactor: Redactor,
  limits: ProbeLimits,
): Promise<Probed> {
  const { name, descriptor: client, configured } = server;
  const subject = { name, client, redactor };
  const relay = fittestRelay(server);
  if (relay) return probeRelay(context, relay, subject, limits.skipsMemory);
  try {
    const { progress, signal } = context;
    const launch = launchOf(context, server);
    const asInClient = {
      supervised: configured?.supervised ?? true,
      startupLimitMs: configured?.startupLimitMs ?? client?.startupLimitMs,
    };
    const probed = await probeLaunch(asItsClient(context, server), launch, {
      ...subject,
      ...asInClient,
      ...limits,
      progress,
      signal,
    });
    // A relay remembers for itself what its server lists.
    if (probed.definitions) {
      const ownVariables = Object.keys({ ...configured?.env, ...server.entry?.env });
      const record = { stateDir: context.stateDir, who: server, launch, ownVariables, redactor };
      probed.report.warnings.push(...redactor.data(rememberProbed(context, record, probed.definitions)));
    }
    return probed;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // No probe will get further until the entry changes.
    return toProbed(nothingSeen(), { ...classify(symptomOf(error)), permanent: true }, subject);
  }
}

/** Probes one known server. Every such probe comes through here. */
export async function probeKnown(
  context: Context,
  server: KnownServer,
  redactor: Redactor,
  limits: ProbeLimits,
): Promise<ServerProbe> {
  const reason = reasonNotToProbe(context, server);
  if (reason) throw new UserError(`${describeServer(server)} was not started: ${reason}.`);
  const fresh = { ...server, relays: [] };
  if (limits.sparesIdle && fittestRelay(server)?.state === 'idle' && !reasonNotToProbe(context, fresh)) {
    const probe = await probeKnown(context, fresh, redactor, limits);
    // Only the relay has the client's real environment, so a failure here proves nothing.
    if (probe.ok) return probe;
  }
  const { report } = await runProbe(context, server, redactor, limits);
  const { name, client, project, relays } = server;
  const failure = report.diagnosis && inOwnTerms(report.diagnosis, server);
  const diagnosis = failure && relays.length === 0 ? withDoubt(context, server, failure) : failure;
  return { name, client, project, via: relays.length > 0 ? 'relay' : 'launch', ...report, diagnosis };
}

/** Where several clients have the very same entry, any of them will do. */
function chooseToProbe(context: Context, known: LoadedServers, selector: ServerSelector): KnownServer {
  const keyOf = ({ configured: entry, project }: KnownServer): string =>
    JSON.stringify([project, entry?.command, entry?.args, entry?.env, entry?.cwd, entry?.url, entry?.headers]);
  return selectServer(context, candidatesFor(context, known, selector), selector, {
    keyOf: (server) => (reasonNotToProbe(context, server) ? undefined : keyOf(server)),
    isBest: ({ relays }) => relays.length > 0,
  });
}

/** Why a probe's failure is none: the client's working copy has what a second one needs. */
async function excuseFor(
  context: Context,
  known: LoadedServers,
  server: KnownServer,
  { diagnosis, via }: ServerProbe,
): Promise<string | undefined> {
  if (diagnosis?.cause !== 'resource-in-use' || via === 'relay') return undefined;
  const holder = await findHolder(context, server, diagnosis, await findRunning(context, known, []));
  return holder?.isWorkingCopy ? `a second copy cannot start while ${holder.description}` : undefined;
}

export async function probeServer(
  context: Context,
  selector: ServerSelector,
  limits: ProbeLimits = {},
): Promise<ServerProbe> {
  const known = await loadServers(context);
  const server = chooseToProbe(context, known, selector);
  const probe = await probeKnown(context, server, known.redactor, limits);
  const excuse = await excuseFor(context, known, server, probe);
  if (excuse) throw new UserError(`${describeServer(server)} was not probed, as ${excuse}.`);
  return probe;
}

export async function probeAll(
  context: Context,
  scope: Omit<ServerSelector, 'name'> = {},
  limits: ProbeLimits = {},
): Promise<ProbeRound> {
  const known = await loadServers(context);
  const { redactor, problems } = known;
  const skipped: ProbeRound['skipped'] = [];
  const isSkipped = ({ name, client, project }: KnownServer, reason: string | undefined): boolean =>
    reason !== undefined && skipped.push({ name, client, project, reason }) > 0;
  const allowed = filterServers(context, known.servers, scope).filter(
    (server) => !isSkipped(server, reasonNotToProbe(context, server)),
  );
  let done = 0;
  const probeOne = async (server: KnownServer): Promise<ServerProbe[]> => {
    const probe = await probeKnown(context, server, redactor, { ...limits, sparesIdle: true });
    const isExcused = isSkipped(server, await excuseFor(context, known, server, probe));
    const outcome = isExcused ? 'skipped' : (probe.diagnosis?.cause ?? 'ok');
    context.progress(`[${++done}/${allowed.length}] ${describeServer(server)}: ${outcome}`);
    return isExcused ? [] : [probe];
  };
  // Two copies of one server would fight over its port or its lock.
  const servers = (await mapConcurrently(allowed, probeOne, ({ name }) => name)).flat();
  return { ok: servers.every(({ ok }) => ok), servers, skipped, problems };
}
