import { redactorFor } from '../../config/secrets-redactor.ts';
import type { Diagnosis, Failure } from '../../core/diagnosis.ts';
import type { FileProblem } from '../../core/inventory.ts';
import type { Redactor } from '../../core/redact.ts';
import type { ServerSelector } from '../../core/servers.ts';
import { classify } from '../../diagnosis/classify.ts';
import { portHolder } from '../../diagnosis/evidence/port-holder.ts';
import { readEventLog } from '../../store/reader.ts';
import { callersServers, describeServer, filterServers } from '../choose.ts';
import type { Context } from '../context.ts';
import { fewAtATime } from '../few-at-a-time.ts';
import { type PinChange, pinChanges } from '../pins.ts';
import { candidatesFor, type ProbeLimits } from '../probe.ts';
import { describeService, listServices, type ServiceReport } from '../services.ts';
import { type KnownServer, survey } from '../survey.ts';
import { type Condition, judge } from './judge.ts';
import { type ServerDiagnosis, toReport } from './report.ts';
import { describePinChange } from './text.ts';
import { hearWitnesses } from './witnesses.ts';

export interface Checkup {
  ok: boolean;
  servers: ServerDiagnosis[];
  services: ServiceReport[];
  /** Tools or package versions that have changed, and wait to be accepted. */
  pinChanges: PinChange[];
  /** Files that could not be read. */
  problems: FileProblem[];
}

const WORST_FIRST: readonly Condition[] = ['broken', 'recovered', 'working', 'unchecked'];

const worstFirst = (reports: ServerDiagnosis[]): ServerDiagnosis[] =>
  reports.sort((a, b) => WORST_FIRST.indexOf(a.condition) - WORST_FIRST.indexOf(b.condition));

const causeOf = ({ condition, cause }: ServerDiagnosis): string => (condition === 'unchecked' ? 'not checked' : cause);

async function withHolder(report: ServerDiagnosis, { platform }: Context): Promise<ServerDiagnosis> {
  const port = report.cause === 'resource-in-use' ? /\bport (\d+)/.exec(report.summary)?.[1] : undefined;
  const holder = port && report.condition === 'broken' ? await portHolder(Number(port), platform) : undefined;
  if (!holder) return report;
  const fix = `Stop ${holder.program} (pid ${holder.pid}), which holds port ${port}, or give the server another port.`;
  return { ...report, fix };
}

function examineAll(
  context: Context,
  servers: readonly KnownServer[],
  redactor: Redactor,
  limits: ProbeLimits,
): Promise<ServerDiagnosis[]> {
  let done = 0;
  const examine = async (server: KnownServer): Promise<ServerDiagnosis> => {
    const witnesses = await hearWitnesses(context, server, redactor, limits);
    const now = Date.now();
    const report = await withHolder(toReport(witnesses, judge(witnesses, context, now), now), context);
    if (servers.length > 1)
      context.progress(`[${++done}/${servers.length}] ${describeServer(server)}: ${causeOf(report)}`);
    return redactor.data(report);
  };
  // Two copies of one server would fight over its port or its lock.
  return fewAtATime(servers, examine, ({ name }) => name);
}

/** A server that a relay once ran from the command line is in no file, and still has a history. */
async function remembered({ home }: Context, selector: ServerSelector): Promise<KnownServer[]> {
  const events = await readEventLog(home, (log) => log.events({ ...selector, limit: 1 })).catch(() => []);
  return events.map(({ name, client, project }) => ({ name, client, project, relays: [] }));
}

/** Why a server fails or dropped. Where the name means several, this is the one that fares worst. */
export async function diagnoseServer(
  context: Context,
  selector: ServerSelector,
  limits: ProbeLimits = {},
): Promise<ServerDiagnosis> {
  const known = await survey(context);
  const { servers, redactor } = known;
  const gone = filterServers(context, servers, selector).length === 0 ? await remembered(context, selector) : [];
  const chosen = gone.length > 0 ? gone : callersServers(context, candidatesFor(context, known, selector), selector);
  const needsService = chosen.some(({ entry }) => entry?.needsService !== undefined);
  const services = needsService ? (await listServices(context)).services : [];
  const [worst, ...others] = worstFirst(await examineAll(context, chosen, redactor, limits)) as [
    ServerDiagnosis,
    ...ServerDiagnosis[],
  ];
  const changes = gone.length > 0 ? [] : await pinChanges(context, selector);
  const notes = [
    ...worst.notes,
    ...changes.map(describePinChange),
    ...services
      .filter(({ neededBy }) => neededBy.includes(worst.name))
      .map((it) => `It needs the service ${describeService(it)}.`),
    ...others.map((other) => `${describeServer(other)} is another server of this name: ${causeOf(other)}.`),
  ];
  return { ...worst, notes };
}

/** Diagnoses every server, the worst first. */
export async function checkEverything(
  context: Context,
  scope: Omit<ServerSelector, 'name'> = {},
  limits: ProbeLimits = {},
): Promise<Checkup> {
  const { servers: all, redactor, problems: unread } = await survey(context);
  const { services, problems: ofServices } = await listServices(context);
  const servers = worstFirst(await examineAll(context, filterServers(context, all, scope), redactor, limits));
  const problems = [...new Map([...unread, ...ofServices].map((it) => [`${it.file} ${it.message}`, it])).values()];
  const changes = await pinChanges(context, scope);
  const ok =
    problems.length + changes.length === 0 &&
    servers.every(({ condition }) => condition !== 'broken') &&
    services.every(({ failure }) => failure === null);
  return { ok, servers, services, pinChanges: changes, problems };
}

/** Classifies a log from its text alone. It runs nothing, and takes nothing from this machine but secrets to hide. */
export function diagnoseLog(context: Context, failure: Failure & { stderr: string }): Diagnosis {
  const redactor = redactorFor(context, [{ args: failure.args }]);
  // Redacted first, since a secret that has been cut short can no longer be recognised.
  return redactor.data(classify({ ...failure, stderr: redactor.text(failure.stderr) }));
}
