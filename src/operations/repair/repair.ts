import { ownCommand } from '../../config/own-command.ts';
import { askRelay } from '../../control/client.ts';
import { problemText } from '../../core/client-entries.ts';
import { isSameServer } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { callersServers, candidatesFor, describeServer } from '../../servers/select.ts';
import type { Examined } from '../diagnosis/examine.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { repairSetup } from './apply-setup.ts';
import { refusalOf } from './consent.ts';
import { failingLaunch, failureOf } from './failing.ts';
import { look, type RepairScope } from './look.ts';
import { isFor, mayRestart, RESTART } from './propose.ts';
import type { RepairReport, RepairStep, Repairs } from './result.ts';
import { RepairSearch, type SearchEnd } from './search.ts';
import { askStartConsent } from './start-consent.ts';
import { type RepairSubject, tryClientsCopy } from './trial.ts';

export interface RepairOptions extends ProbeLimits {
  /** For a front where a repair can be begun just to see what it would do. A restart alone otherwise needs no yes. */
  asksToRestart?: boolean;
}

async function restartOnce(subject: RepairSubject, steps: RepairStep[]): Promise<SearchEnd | undefined> {
  const result = subject.relay && (await tryClientsCopy(subject, subject.relay));
  if (typeof result !== 'object') return undefined;
  if ('failure' in result) {
    steps.push({ ...RESTART, outcome: 'taken-back', reason: 'It failed again.' });
    return undefined;
  }
  steps.push({ ...RESTART, outcome: 'kept', reason: null });
  return { outcome: 'repaired', message: result.proof, diff: '', next: [] };
}

async function restartIfAgreed(
  subject: RepairSubject,
  steps: RepairStep[],
  asks = false,
): Promise<SearchEnd | undefined> {
  const { context, server, running } = subject;
  const title = running.known.redactor.text(`Repair ${describeServer(server)}?`);
  const ending = 'A restart loses what it holds in memory, and fails the calls that it is working on.';
  const refusal = asks && (await refusalOf(context, { title, lines: [RESTART.summary], diff: '', ending, needs: [] }));
  return refusal ? { ...refusal, diff: '', next: [] } : restartOnce(subject, steps);
}

/** Other windows that had given up on the entry try it again, now that it works. */
async function reviveOthers({ context, server, relay, running }: RepairSubject): Promise<void> {
  const relays = running.known.servers.find((other) => isSameServer(other, server))?.relays ?? [];
  const down = relays.filter((other) => other.relay !== relay?.relay && ['failed', 'dropped'].includes(other.state));
  await Promise.allSettled(down.map((other) => askRelay(context, other.relay, 'restart', { force: false })));
}

/** After a repair of its set-up, even a cause that a restart alone would not help may be gone. */
async function repairServer(
  subject: RepairSubject,
  examined: Examined,
  hasChanged: boolean,
  { asksToRestart }: RepairOptions,
): Promise<RepairReport> {
  const { context, server, relay } = subject;
  const { name, client, project, summary, fix, next } = examined.report;
  const search = new RepairSearch(subject);
  const { steps } = search;
  const failing = failingLaunch(context, server, await failureOf(context, examined));
  const restartsFirst = hasChanged && relay?.state !== 'connected';
  const end =
    (restartsFirst ? await restartOnce(subject, steps) : undefined) ??
    (failing && (await search.run(failing))) ??
    (mayRestart(examined) && !restartsFirst ? await restartIfAgreed(subject, steps, asksToRestart) : undefined);
  if (!end) {
    const message = `${summary} ${steps.length === 0 ? 'We know of no repair for that' : 'Nothing that we found helped'}, so it was left as it is.`;
    return { name, client, project, outcome: 'not-repaired', message, steps, diff: '', next: [fix, ...next] };
  }
  if (end.outcome === 'repaired') await reviveOthers(subject);
  const isOfCalls = end.outcome === 'repaired' && examined.evidence.copy?.calls.kind === 'failing';
  const unproven = isOfCalls ? ['It was its calls that failed, and only the next one can show that they work.'] : [];
  const message = end.outcome === 'repaired' ? end.message : `${summary} ${end.message}`;
  return { name, client, project, ...end, message, steps, next: [...end.next, ...unproven] };
}

function withCommand(report: RepairReport): RepairReport {
  const { outcome, name, client } = report;
  if (outcome !== 'needs-consent' && outcome !== 'needs-value') return report;
  const argv = name === null || name.startsWith('-') ? [] : [name, ...(client === null ? [] : ['--client', client])];
  return { ...report, next: [`The user can run this in a terminal: ${ownCommand('repair', ...argv)}`] };
}

/**
 * Repairs one server or, without a name, all that a checkup finds. Each change is shown and needs the user's yes, and is
 * kept only if the server then answers.
 */
export async function repair(context: Context, scope: RepairScope = {}, options: RepairOptions = {}): Promise<Repairs> {
  const { agreed, refusals } = await askStartConsent(context, scope);
  const limits = { ...options, agreed };
  const { reports: ofSetup, made, ...first } = await repairSetup(context, scope, limits);
  const reports = [...ofSetup];
  const { known } = first.running;
  const { name } = scope;
  // This names what there is, or the file that could not be read.
  if (name !== undefined && first.examined.length + reports.length === 0)
    callersServers(context, candidatesFor(context, known, { ...scope, name }), { ...scope, name });

  const repaired = new Set<string>();
  for (const earlier of first.examined) {
    const { name, client, project } = earlier.report;
    const about = { name, client, project, steps: [], diff: '', next: [] };
    // Namesakes may share one entry, or one fault outside their entries.
    const only = { name, client: client ?? undefined, project: project ?? undefined };
    const mayShareRepair = earlier.report.condition === 'broken' && repaired.has(name);
    const seen = mayShareRepair ? await look(context, only, limits) : first;
    const examined = seen.examined.find(({ report }) => isSameServer(report, earlier.report)) ?? earlier;
    const { condition, summary } = examined.report;
    const hasChanged = mayShareRepair || made.some((repair) => isFor(repair, examined));
    const own = ofSetup.findLast((report) => report.name === name && (report.client ?? client) === client);
    const refusal = refusals.find((one) => isSameServer({ ...one, name: one.name ?? '' }, earlier.report));
    if (own?.outcome === 'declined' || refusal?.outcome === 'declined') continue;
    if (condition === 'broken') {
      const { server, copy } = examined.evidence;
      const subject = { context, server, relay: copy?.relay, running: seen.running, limits };
      const report = seen.running.known.redactor.data(await repairServer(subject, examined, hasChanged, limits));
      if (report.outcome === 'repaired') repaired.add(name);
      // A restart needs no such consent, and may have made it moot.
      if (refusal && report.outcome === 'repaired') refusals.splice(refusals.indexOf(refusal), 1);
      if (!refusal || report.outcome === 'repaired') reports.push(report);
    } else if (own?.outcome === 'repaired') own.message = summary;
    else if (hasChanged || (scope.name !== undefined && !own && !refusal)) {
      const outcome = hasChanged ? 'repaired' : condition === 'unchecked' ? 'not-repaired' : 'nothing-wrong';
      reports.push({ ...about, outcome, message: summary });
    }
  }
  reports.push(...refusals);
  for (const problem of name === undefined ? known.problems : []) {
    const about = { name: null, client: null, project: null, steps: [], diff: '', next: [] };
    reports.push({ ...about, outcome: 'not-repaired', message: problemText(problem) });
  }
  const ok = reports.every(({ outcome }) => outcome === 'repaired' || outcome === 'nothing-wrong');
  return { ok, repairs: known.redactor.data(reports.map(withCommand)) };
}
