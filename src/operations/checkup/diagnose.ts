import type { FileProblem } from '../../core/client-entries.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { type Leftover, leftoversOf } from '../../servers/copies/leftovers.ts';
import { reconnectsForRuntime } from '../../servers/copies/old-runtime.ts';
import type { Running } from '../../servers/copies/running.ts';
import { distinctProblems, type KnownServer, type LoadedServers, loadServers, loggedName } from '../../servers/load.ts';
import { isLocalScript } from '../../servers/local-script.ts';
import { newAmong } from '../../servers/new-servers.ts';
import { describePinChange, type PinChange, pinChangesIn } from '../../servers/pins.ts';
import { callersServers, candidatesFor, describeServer, filterServers } from '../../servers/select.ts';
import { readEventLog } from '../../store/reader.ts';
import { howTo } from '../advice.ts';
import { examineAll, runningNow } from '../diagnosis/examine.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { type ServerDiagnosis, verdictOf } from '../diagnosis/report.ts';
import { proposalsFor } from '../repair/offers.ts';
import type { ProposedRepair } from '../repair/result.ts';
import { describeService, listServices, type ServiceReport } from '../supervision/services.ts';

export interface RepairableDiagnosis extends ServerDiagnosis {
  repair: ProposedRepair | null;
}

export interface Checkup {
  ok: boolean;
  servers: RepairableDiagnosis[];
  /** What `repair` would do that is for none of those servers. */
  repairs: ProposedRepair[];
  services: ServiceReport[];
  /** Tools or package versions that have changed, and wait to be accepted. */
  pinChanges: PinChange[];
  /** The clients that still run an older mcp-manager, a sentence each. */
  reconnects: string[];
  /** The servers that were added since `setup`, and that `adopt --new` would supervise. */
  newServers: ServerIdentity[];
  /** Server processes whose client is gone. */
  leftovers: Leftover[];
  /** Files that could not be read, or that their client would not load. */
  problems: FileProblem[];
}

/** Diagnoses these servers, the worst first, each with what `repair` would do for it. `others` are for none of them. */
async function diagnoseAll(
  context: Context,
  servers: readonly KnownServer[],
  running: Running,
  scope: Partial<ServerSelector>,
  limits: ProbeLimits,
): Promise<{ reports: RepairableDiagnosis[]; others: ProposedRepair[] }> {
  const examined = await examineAll(context, servers, running, limits);
  const { repairs, others } = await proposalsFor(context, { running, examined }, scope);
  return { reports: examined.map(({ report }, index) => ({ ...report, repair: repairs[index] ?? null })), others };
}

/** A server that a relay once ran from the command line is in no file, and still has a history. */
async function remembered(
  { stateDir }: Context,
  { clients }: LoadedServers,
  selector: ServerSelector,
): Promise<KnownServer[]> {
  const events = await readEventLog(stateDir, (log) => log.events({ ...selector, limit: 1 })).catch(() => []);
  return events.map(({ name, client, project }) => {
    const descriptor = clients.find(({ id }) => id === client);
    return { name, client, project, descriptor, relays: [] };
  });
}

/** Why a server fails or dropped. Where the name means several, this is the one that fares worst. */
export async function diagnoseServer(
  context: Context,
  selector: ServerSelector,
  limits: ProbeLimits = {},
): Promise<RepairableDiagnosis> {
  const known = await loadServers(context);
  const { servers } = known;
  const gone = filterServers(context, servers, selector).length === 0 ? await remembered(context, known, selector) : [];
  const chosen = gone.length > 0 ? gone : callersServers(context, candidatesFor(context, known, selector), selector);
  const needsService = chosen.some(({ entry }) => entry?.needsService !== undefined);
  const services = needsService ? (await listServices(context)).services : [];
  const running = await runningNow(context, known, chosen);
  const { reports } = await diagnoseAll(context, chosen, running, selector, limits);
  const [worst, ...others] = reports as [RepairableDiagnosis, ...ServerDiagnosis[]];
  const changes = gone.length > 0 ? [] : pinChangesIn(context, known, selector);
  const notes = [
    ...worst.notes,
    ...changes.map((change) => describePinChange(change, context)),
    ...services
      .filter(({ neededBy }) => neededBy.includes(worst.name))
      .map((it) => `It needs the service ${describeService(it)}.`),
    ...others.map((other) => `${describeServer(other)} is another server of this name: ${verdictOf(other)}.`),
  ];
  return { ...worst, notes };
}

/** The tools of a script that its user is writing change all day, which is no finding unless they are hidden for it. */
function isOwnEdit(context: Context, { servers }: LoadedServers, { name, enforced }: PinChange): boolean {
  const namesakes = servers.filter((server) => loggedName(server) === name);
  return !enforced && namesakes.length > 0 && namesakes.every((server) => isLocalScript(context, server));
}

/** An adopted entry that was copied or renamed by hand. */
function misnamed(context: Context, { configured, name }: KnownServer): FileProblem[] {
  const { wrapper, scope, file = '' } = configured ?? {};
  if (!wrapper || wrapper.kind === 'inventory' || wrapper.name === name || scope === 'plugin') return [];
  const message = `"${name}" runs under the name "${wrapper.name}", so it shares that server's history, pins and settings. To mend it, ${howTo(context, 'adoptAgain', name)}`;
  return [{ file, message }];
}

/** Diagnoses every server, the worst first. */
export async function checkEverything(
  context: Context,
  scope: Omit<ServerSelector, 'name'> = {},
  limits: ProbeLimits = {},
): Promise<Checkup> {
  const known = await loadServers(context);
  const chosen = filterServers(context, known.servers, scope);
  const running = await runningNow(context, known, chosen);
  const { services, problems: ofServices } = await listServices(context);
  const { reports: servers, others } = await diagnoseAll(context, chosen, running, scope, {
    ...limits,
    sparesIdle: true,
  });
  const problems = distinctProblems([
    ...known.problems,
    ...ofServices,
    ...chosen.flatMap((server) => misnamed(context, server)),
  ]);
  const changes = pinChangesIn(context, known, scope);
  const ok =
    problems.length === 0 &&
    changes.every((change) => isOwnEdit(context, known, change)) &&
    servers.every(({ condition }) => condition !== 'broken') &&
    services.every(({ failure }) => failure === null);
  const leftovers = await leftoversOf(context, running);
  return {
    ok,
    servers,
    repairs: others,
    services,
    pinChanges: changes,
    reconnects: reconnectsForRuntime(context, running),
    newServers: newAmong(context, known, chosen),
    leftovers,
    problems,
  };
}
