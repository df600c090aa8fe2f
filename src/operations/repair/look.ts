import { isSameServer, type ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import type { Running } from '../../servers/copies/running.ts';
import { type KnownServer, type LoadedServers, loadServers } from '../../servers/load.ts';
import { callersServers, candidatesFor, filterServers } from '../../servers/select.ts';
import { type Examined, examineAll, runningNow } from '../diagnosis/examine.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { applyStartConsent } from './start-consent.ts';

export type RepairScope = Partial<ServerSelector>;

export interface LookOptions extends ProbeLimits {
  /** The unapproved entries that the user has let this repair start. */
  agreed?: ReadonlySet<string>;
}

export interface Examination {
  running: Running;
  examined: Examined[];
}

function serversIn(context: Context, known: LoadedServers, scope: RepairScope): KnownServer[] {
  const { name } = scope;
  const matching = filterServers(context, known.servers, scope);
  if (name === undefined || matching.length === 0) return matching;
  return callersServers(context, candidatesFor(context, known, { ...scope, name }), { ...scope, name });
}

/** Servers that `settled` has a finding for are not started again. */
export async function look(
  context: Context,
  scope: RepairScope,
  { agreed, ...limits }: LookOptions,
  settled: readonly Examined[] = [],
): Promise<Examination> {
  const known = await loadServers(context);
  applyStartConsent(known.servers, agreed);
  const servers = serversIn(context, known, scope);
  const running = await runningNow(context, known, servers);
  const kept = settled.filter(({ report }) => servers.some((server) => isSameServer(server, report)));
  const open = servers.filter((server) => !kept.some(({ report }) => isSameServer(server, report)));
  const examined = await examineAll(context, open, running, { ...limits, sparesIdle: scope.name === undefined });
  return { running, examined: [...examined, ...kept] };
}
