import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrently } from '../../core/concurrency.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { LOG_DELAY_MS } from '../../diagnosis/log/client-calls.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, isCallers } from '../../servers/copies/copy.ts';
import { findRunning, type Running } from '../../servers/copies/running.ts';
import { type KnownServer, type LoadedServers, loggedName } from '../../servers/load.ts';
import { describeServer } from '../../servers/select.ts';
import { logEvent } from '../supervision/log-event.ts';
import { recordCopies } from '../supervision/record-copies.ts';
import { type Evidence, gatherEvidence } from './evidence.ts';
import { judge } from './judge.ts';
import type { Condition } from './judgement/conclusion.ts';
import type { ProbeLimits } from './probe.ts';
import { type ServerDiagnosis, toReport, verdictOf } from './report.ts';

/** Only its `report` is redacted. */
export interface Examined {
  evidence: Evidence;
  diagnosis: Diagnosis;
  report: ServerDiagnosis;
}

const WORST_FIRST: readonly Condition[] = ['broken', 'recovered', 'unproven', 'working', 'unchecked'];

/** So that the status stops showing a failed start that no longer happens. */
function clearFailedStart(context: Context, { server, copy, probe }: Evidence, { condition }: ServerDiagnosis): void {
  if (!copy?.fault?.isFailedStart || copy.window || !probe?.ok || condition === 'broken') return;
  const who = { ...server, name: loggedName(server) };
  logEvent(context, who, 'probe', { type: 'checked', message: 'A fresh copy started and answered.' });
}

export async function examine(
  context: Context,
  server: KnownServer,
  running: Running,
  limits: ProbeLimits,
): Promise<Examined> {
  const evidence = await gatherEvidence(context, server, running, limits);
  const conclusion = judge(evidence);
  const report = toReport(evidence, conclusion);
  clearFailedStart(context, evidence, report);
  return { evidence, diagnosis: conclusion.diagnosis, report: running.known.redactor.data(report) };
}

/** The worst first. */
export async function examineAll(
  context: Context,
  servers: readonly KnownServer[],
  running: Running,
  limits: ProbeLimits,
): Promise<Examined[]> {
  let done = 0;
  const examineOne = async (server: KnownServer): Promise<Examined> => {
    const examined = await examine(context, server, running, limits);
    if (servers.length > 1)
      context.progress(`[${++done}/${servers.length}] ${describeServer(server)}: ${verdictOf(examined.report)}`);
    return examined;
  };
  // Two copies of one server would fight over its port or its lock.
  const all = await mapConcurrently(servers, examineOne, ({ name }) => name);
  return all.sort((a, b) => WORST_FIRST.indexOf(a.report.condition) - WORST_FIRST.indexOf(b.report.condition));
}

/** The call that the assistant has just seen fail may not be in its client's log yet. */
export async function runningNow(
  context: Context,
  known: LoadedServers,
  chosen: readonly KnownServer[],
): Promise<Running> {
  const running = await findRunning(context, known, chosen);
  const isLogged = (copy: Copy): boolean => isCallers(copy) && copy.log?.connection !== undefined;
  const waits = chosen.some((server) => running.copiesOf(server).some(isLogged));
  if (waits) await sleep(LOG_DELAY_MS);
  await recordCopies(context, known);
  return waits ? findRunning(context, known, chosen) : running;
}
