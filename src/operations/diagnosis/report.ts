import type { Diagnosis } from '../../core/diagnosis.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import { count } from '../../core/text.ts';
import type { Crash } from '../../diagnosis/copies/crash-loop.ts';
import { type Copy, describeCopy } from '../../servers/copies/copy.ts';
import { withOwnFix } from '../../servers/copies/own-fix.ts';
import { isDirect } from '../../servers/load.ts';
import { fixWithoutRelay, howTo, reconnectStep } from '../advice.ts';
import type { Evidence } from './evidence.ts';
import { ageOf, type Conclusion, type Condition, type EvidenceSource } from './judgement/conclusion.ts';

const MAX_TOOL_NOTES = 5;

interface SourceReport {
  source: EvidenceSource;
  /** When what it saw happened, in ISO 8601. */
  time: string;
  age: string;
  found: string;
  /** What it quotes, where it is decisive or is the probe. But for a preflight's, these are the server's words. */
  lines: string[];
  /** The verdict rests on this one. */
  decisive: boolean;
}

/** Each line of `evidence` begins with its source and age. */
export interface ServerDiagnosis extends ServerIdentity, Diagnosis {
  condition: Condition;
  sources: SourceReport[];
  /** What is worth knowing and is not the cause. */
  notes: string[];
  /** What to do besides the fix, in order. */
  next: string[];
}

interface Statement {
  source: EvidenceSource;
  /** By default now. */
  time?: number;
  found: string;
  lines?: readonly string[];
}

/** What the verdict already says is not said again. */
function failureOf({ cause, summary }: Diagnosis, { diagnosis }: Conclusion): string {
  return diagnosis.summary.includes(summary) ? cause : `${cause}: ${summary}`;
}

function ofFailure(source: EvidenceSource, { diagnosis, time }: Crash, conclusion: Conclusion, where = ''): Statement {
  return { source, time, found: failureOf(diagnosis, conclusion) + where, lines: diagnosis.evidence };
}

function* aboutCopy(copy: Copy, conclusion: Conclusion, wasSpared: boolean): Generator<Statement> {
  const { relay, process, window, isRunning, log, calls, fault } = copy;
  if (relay) {
    const found = `${relay.state}, after ${count(relay.restarts, 'restart')}`;
    yield { source: wasSpared ? 'idle relay' : 'relay', found, lines: relay.lastFailure?.evidence };
    const outcome = calls.kind === 'working' ? 'was answered' : 'failed';
    if ('time' in calls) yield { source: 'call log', time: calls.time, found: `its last call ${outcome}` };
  } else if (process) yield { source: 'process', found: `pid ${process.pid} is running` };
  else if (window && isRunning === false)
    yield { source: 'process', found: `none under its client (pid ${window.process.pid})` };
  if (!log) return;
  const stage = log.connection?.stage;
  const isUnread = stage !== undefined && stage !== 'start failed';
  const lines = fault?.source === 'client log' ? fault.diagnosis.evidence : [];
  const found = stage === 'connected' ? 'it had connected' : `its connection is ${stage}`;
  yield isUnread
    ? { source: 'client log', time: log.time, found: `${found} (${log.file})`, lines }
    : ofFailure('client log', log.classified(), conclusion, ` (${log.file})`);
}

function* statementsOf({ copy, events, preflight, probe }: Evidence, conclusion: Conclusion): Generator<Statement> {
  if (copy) yield* aboutCopy(copy, conclusion, probe?.via === 'launch');
  const { drops, lastFailure, lastConnect } = events;
  for (const failure of new Set([drops.at(-1), lastFailure]))
    if (failure) yield ofFailure('event log', failure, conclusion);
  if (lastConnect !== undefined && !copy?.relay) yield { source: 'event log', time: lastConnect, found: 'connected' };
  if (preflight && !copy?.isRunning && !(probe?.ok && copy?.fault)) {
    const { fault = preflight.placeholder, facts } = preflight;
    const found = [...facts, fault ? failureOf(fault, conclusion) : 'no fault in the launch'].join('; ');
    yield { source: 'preflight', found, lines: fault?.evidence };
  }
  if (probe) {
    const found = probe.diagnosis
      ? `failed: ${probe.diagnosis.cause}`
      : `answered with ${count(probe.tools.length, 'tool')}`;
    yield { source: 'probe', found, lines: probe.diagnosis?.evidence ?? probe.straySample };
  }
}

function* notesOf(
  { copy, otherCopies, events, preflight, probe, unset, launcherWarning }: Evidence,
  conclusion: Conclusion,
): Generator<string> {
  const { cause } = conclusion.diagnosis;
  if (events.unreadable) yield events.unreadable;
  if (launcherWarning) yield launcherWarning;
  if (copy?.isRunning && preflight?.fault) yield `From here, its entry would not start now. ${preflight.fault.summary}`;
  if (unset.length > 0 && cause !== 'missing-env' && !copy?.isRunning)
    yield `Its entry refers to ${unset.join(', ')}, which has no value here.`;
  if (probe && probe.strayLines > 0 && conclusion.condition !== 'broken') {
    yield `It wrote ${count(probe.strayLines, 'stray line')} to stdout, which a relay sets aside.`;
  }
  if (conclusion.condition !== 'broken') yield* probe?.warnings ?? [];
  const warnings = probe?.toolProblems.filter(({ severity }) => severity === 'warning') ?? [];
  for (const { tool, problem } of warnings.slice(0, MAX_TOOL_NOTES)) yield `The tool ${tool} ${problem}.`;
  for (const other of otherCopies)
    if (other.fault) yield `${describeCopy(other)} is ${other.fault.state}: ${other.fault.diagnosis.cause}.`;
}

function* stepsOf(evidence: Evidence, { condition, needsReconnect, diagnosis }: Conclusion): Generator<string> {
  // Its fix says all. Neither a restart nor an adoption brings a grant.
  if (diagnosis.lacksGrant) return;
  const { server, client, copy, probe } = evidence;
  const { name, configured } = server;
  if (copy?.relay) {
    const startsByItself = copy.relay.state === 'failed' || copy.relay.state === 'dropped';
    if (condition !== 'broken' || (copy.fault?.source === 'relay' && !startsByItself)) return;
    if (copy.fault?.source === 'event log') yield `To read what led up to each drop, ${howTo(evidence, 'logs', name)}`;
    else yield `After the fix, ${startsByItself ? 'call it again, or ' : ''}${howTo(evidence, 'restart', name)}`;
    return;
  }
  if (condition === 'broken' && !needsReconnect && client) yield `After the fix: ${reconnectStep(client, name)}`;
  if (needsReconnect && condition === 'unchecked' && client?.reload && !copy?.log)
    yield `If its entry is new: ${client.reload}`;
  if (needsReconnect && (!probe || probe.ok))
    yield `To reach it now, through a copy of our own, ${howTo(evidence, 'call', name)}`;
  if (configured?.supervised !== false || configured.scope === 'plugin' || configured.scope === 'system') return;
  const adopt = howTo(evidence, 'adopt', name);
  if (needsReconnect)
    yield `Adopting it prevents a repeat: it is then restarted by itself, and its errors are kept. For that, ${adopt}`;
  else if (condition === 'unproven' && copy?.calls.kind === 'unseen')
    yield `Its calls are watched once it is adopted and reconnected. For that, ${adopt}`;
}

function fixOf({ server, client, copy, caller }: Evidence, conclusion: Conclusion): string {
  const { fix } = conclusion.diagnosis;
  if (copy?.relay)
    return copy.fault?.source === 'relay' && copy.relay.state === 'degraded'
      ? `${fix} To do so, ${howTo({ caller }, 'restart', server.name)}`
      : fix;
  return isDirect(server) ? fixWithoutRelay(conclusion, reconnectStep(client, server.name)) : fix;
}

export function toReport(evidence: Evidence, conclusion: Conclusion): ServerDiagnosis {
  const { now, server } = evidence;
  const sources = [...statementsOf(evidence, conclusion)].map(({ source, time = now, found, lines = [] }) => ({
    source,
    time: new Date(time).toISOString(),
    age: ageOf(time, now),
    found,
    lines: source === conclusion.source || source === 'probe' ? [...lines] : [],
    decisive: source === conclusion.source,
  }));
  const { name, client, project } = server;
  const { cause, permanent, summary } = conclusion.diagnosis;
  return {
    name,
    client,
    project,
    condition: conclusion.condition,
    cause,
    permanent,
    summary,
    fix: fixOf(evidence, { ...conclusion, diagnosis: withOwnFix(conclusion.diagnosis, server) }),
    evidence: sources.flatMap(({ source, age, found, lines }) =>
      [found, ...lines].map((line) => `${source}, ${age}: ${line}`),
    ),
    sources,
    notes: [...notesOf(evidence, conclusion)],
    next: [...stepsOf(evidence, conclusion)],
  };
}

export function describeCause({ cause, permanent }: Diagnosis): string {
  return permanent && cause !== 'unknown' ? `${cause} (a restart alone will not help)` : cause;
}

/** "Healthy" is said only of a client's own copy. */
export function verdictOf(report: ServerDiagnosis): string {
  const { condition, cause, sources } = report;
  const isOfClient = sources.some(
    ({ source, decisive }) => source === 'relay' || (source === 'client log' && decisive),
  );
  const verdicts = {
    working: isOfClient ? 'healthy' : 'its entry is sound',
    recovered: `works now; it last dropped for ${cause}`,
    unproven: cause === 'unknown' ? 'not seen to work or to fail' : `perhaps ${cause}`,
    broken: describeCause(report),
    unchecked: sources.some(({ source, decisive }) => source === 'process' && decisive) ? 'not running' : 'not checked',
  };
  return verdicts[condition];
}
