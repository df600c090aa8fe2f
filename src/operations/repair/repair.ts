import { ownCommand } from '../../config/own-command.ts';
import { problemText } from '../../core/client-entries.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import { oneLine } from '../../core/text.ts';
import type { Context } from '../../servers/context.ts';
import type { Running } from '../../servers/copies/running.ts';
import { type KnownServer, type LoadedServers, loadServers } from '../../servers/load.ts';
import { callersServers, candidatesFor, filterServers } from '../../servers/select.ts';
import { type Examined, examineAll, runningNow } from '../diagnosis/examine.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { asOneChange } from '../sync/one-change.ts';
import { failingLaunch, failureOf } from './failing.ts';
import { isFor, mayRestart, RESTART } from './propose.ts';
import type { RepairReport, RepairStep, Repairs } from './result.ts';
import { RepairSearch, type SearchEnd } from './search.ts';
import { findSetupRepairs } from './setup/find.ts';
import type { SetupRepair } from './setup-repair.ts';
import { type RepairSubject, tryClientsCopy } from './trial.ts';

type Scope = Partial<ServerSelector>;

interface Look {
  running: Running;
  examined: Examined[];
}

/** One repair of a set-up may bring another to light, as when a file parses again. */
const MAX_SETUP_ROUNDS = 20;

function serversIn(context: Context, known: LoadedServers, scope: Scope): KnownServer[] {
  const { name } = scope;
  const matching = filterServers(context, known.servers, scope);
  if (name === undefined || matching.length === 0) return matching;
  return callersServers(context, candidatesFor(context, known, { ...scope, name }), { ...scope, name });
}

/** Servers that `settled` has a finding for are not started again. */
async function look(
  context: Context,
  scope: Scope,
  limits: ProbeLimits,
  settled: readonly Examined[] = [],
): Promise<Look> {
  const known = await loadServers(context);
  const servers = serversIn(context, known, scope);
  const running = await runningNow(context, known, servers);
  const kept = settled.filter(({ report }) => servers.some((server) => isSame(server, report)));
  const open = servers.filter((server) => !kept.some(({ report }) => isSame(server, report)));
  return { running, examined: [...(await examineAll(context, open, running, limits)), ...kept] };
}

const isSame = (a: ServerIdentity, b: ServerIdentity): boolean =>
  a.name === b.name && a.client === b.client && a.project === b.project;

async function applySetupRepair(context: Context, repair: SetupRepair): Promise<RepairReport> {
  const { kind, summary, diff, names, client } = repair;
  const about = { name: names.length === 1 ? (names[0] ?? null) : null, client, project: null, diff, next: [] };
  const step = (outcome: RepairStep['outcome']): RepairStep[] => [{ kind, summary, outcome, reason: null }];
  const consent = await context.confirm(['Make this repair?', oneLine(summary), diff].join('\n').trimEnd());
  if (consent !== 'yes') {
    const [outcome, message] =
      consent === 'no'
        ? (['declined', 'The user declined, so nothing was changed.'] as const)
        : (['needs-consent', "This needs the user's own yes."] as const);
    return { ...about, outcome, message, steps: step('not-tried') };
  }
  return asOneChange(context, { action: 'repair', summary }, async ({ takeBack }) => {
    try {
      const next = await repair.apply();
      return { ...about, outcome: 'repaired', message: '', steps: step('kept'), next: next ? [next] : [] };
    } catch (error) {
      await takeBack();
      if (!(error instanceof UserError)) throw error;
      return { ...about, outcome: 'not-repaired', message: messageOf(error), steps: step('taken-back'), diff: '' };
    }
  });
}

async function restartOnce(subject: RepairSubject, steps: RepairStep[]): Promise<SearchEnd | undefined> {
  const result = subject.relay && (await tryClientsCopy(subject, subject.relay));
  if (typeof result !== 'object' || 'failure' in result) return undefined;
  steps.push({ ...RESTART, outcome: 'kept', reason: null });
  return { outcome: 'repaired', message: result.proof, diff: '', next: [] };
}

/** After a repair of its set-up, even a cause that a restart alone would not help may be gone. */
async function repairServer(subject: RepairSubject, examined: Examined, hasChanged: boolean): Promise<RepairReport> {
  const { context, server, relay } = subject;
  const { name, client, project, summary, fix, next } = examined.report;
  const search = new RepairSearch(subject);
  const { steps } = search;
  const failing = failingLaunch(context, server, await failureOf(context, examined));
  const restartsFirst = hasChanged && relay?.state !== 'connected';
  const end =
    (restartsFirst ? await restartOnce(subject, steps) : undefined) ??
    (failing && (await search.run(failing))) ??
    (mayRestart(examined) && !restartsFirst ? await restartOnce(subject, steps) : undefined);
  if (!end) {
    const message = `${summary} ${steps.length === 0 ? 'We know of no repair for that' : 'Nothing that we found helped'}, so it was left as it is.`;
    return { name, client, project, outcome: 'not-repaired', message, steps, diff: '', next: [fix, ...next] };
  }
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

/** Makes the repairs of clients' files, processes and our launcher. It looks again after each that changes anything. */
async function repairSetup(
  context: Context,
  scope: Scope,
  limits: ProbeLimits,
): Promise<Look & { reports: RepairReport[]; made: SetupRepair[] }> {
  const [reports, offered, made] = [[] as RepairReport[], new Set<string>(), [] as SetupRepair[]];
  let seen = await look(context, scope, limits);
  while (offered.size < MAX_SETUP_ROUNDS) {
    const found = { running: seen.running, reports: seen.examined.map(({ report }) => report) };
    const repair = (await findSetupRepairs(context, found, scope)).find(({ summary }) => !offered.has(summary));
    if (!repair) break;
    offered.add(repair.summary);
    const report = await applySetupRepair(context, repair);
    reports.push(report);
    if (report.outcome !== 'repaired') continue;
    made.push(repair);
    const sound = seen.examined.filter((it) => it.report.condition !== 'broken' && !isFor(repair, it));
    seen = await look(context, scope, limits, sound);
  }
  return { ...seen, reports, made };
}

/**
 * Repairs one server or, without a name, all that a checkup finds. Each change is shown and needs the user's yes, and is
 * kept only if the server then answers.
 */
export async function repair(context: Context, scope: Scope = {}, limits: ProbeLimits = {}): Promise<Repairs> {
  const { reports, made, ...first } = await repairSetup(context, scope, limits);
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
    const seen =
      earlier.report.condition === 'broken' && repaired.has(name) ? await look(context, only, limits) : first;
    const examined = seen.examined.find(({ report }) => isSame(report, earlier.report)) ?? earlier;
    const { condition, summary } = examined.report;
    const hasChanged = repaired.has(name) || made.some((repair) => isFor(repair, examined));
    if (reports.some((report) => report.name === name && report.client === client && report.outcome === 'declined'))
      continue;
    if (condition === 'broken') {
      const { server, copy } = examined.evidence;
      const subject = { context, server, relay: copy?.relay, running: seen.running, limits };
      const report = seen.running.known.redactor.data(await repairServer(subject, examined, hasChanged));
      if (report.outcome === 'repaired') repaired.add(name);
      reports.push(report);
    } else if (hasChanged || scope.name !== undefined) {
      const outcome = condition === 'unchecked' && !hasChanged ? 'not-repaired' : 'nothing-wrong';
      reports.push({ ...about, outcome, message: summary });
    }
  }
  for (const problem of name === undefined ? known.problems : []) {
    const about = { name: null, client: null, project: null, steps: [], diff: '', next: [] };
    reports.push({ ...about, outcome: 'not-repaired', message: problemText(problem) });
  }
  const ok = reports.every(({ outcome }) => outcome === 'repaired' || outcome === 'nothing-wrong');
  return { ok, repairs: known.redactor.data(reports.map(withCommand)) };
}
