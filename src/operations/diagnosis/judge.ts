import { statSync } from 'node:fs';
import prettyMs from 'pretty-ms';
import type { Cause, Diagnosis } from '../../core/diagnosis.ts';
import { count } from '../../core/text.ts';
import type { CopyFault } from '../../diagnosis/by-copy.ts';
import type { Crash } from '../../diagnosis/by-crashes.ts';
import { strayVerdict } from '../../diagnosis/steps/output.ts';
import { plainDiagnosis as plain } from '../../diagnosis/verdict.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, describeCopy, isCallers } from '../../servers/copies/copy.ts';
import { howTo } from '../advice.ts';
import type { Evidence } from './evidence.ts';
import type { ServerProbe } from './probe.ts';

export type EvidenceSource = CopyFault['source'] | 'preflight' | 'probe';

/**
 * `recovered`: it works now, and the cause is that of a recent drop. `unproven`: it runs and no fault is certain, but
 * we have not seen it work. `unchecked`: it could not be tried, or the caller's window does not run it.
 */
export type Condition = 'working' | 'recovered' | 'unproven' | 'broken' | 'unchecked';

export interface Conclusion {
  condition: Condition;
  diagnosis: Diagnosis;
  /** Whose word decided. */
  source: EvidenceSource | null;
  /** A new connection is all that it needs. */
  needsReconnect?: boolean;
}

const HOUR_MS = 3_600_000;
/** How long a failure is still the answer to "what is wrong". */
const RECENT_MS = { 'event log': 24 * HOUR_MS, 'client log': HOUR_MS };
/** Causes that say little, so that any other witness's is better. */
const VAGUE = new Set<Cause>(['unknown', 'crash', 'hang']);
/** Faults of the client's own PATH, which a probe from a terminal cannot meet. */
const OF_THE_CLIENT = new Set<Cause>(['command-not-found', 'runtime-version', 'windows-spawn']);

export function ageOf(time: number, now: number): string {
  return now - time < 1000 ? 'just now' : `${prettyMs(now - time, { compact: true, verbose: true })} ago`;
}

const broken = (diagnosis: Diagnosis, source: EvidenceSource): Conclusion => ({
  condition: 'broken',
  diagnosis,
  source,
});

const withSummary = (diagnosis: Diagnosis, ...sentences: (string | false | undefined)[]): Diagnosis => ({
  ...diagnosis,
  summary: sentences.filter(Boolean).join(' '),
});

/** An earlier failure, told with when it was and how things stand since. */
function retold({ diagnosis, time }: Crash, now: number, since: string): Diagnosis {
  return withSummary(diagnosis, diagnosis.summary, `That was ${ageOf(time, now)}; ${since}.`);
}

function byFailedProbe(failure: Diagnosis, { preflight, copy, unset }: Evidence, now: number): Conclusion {
  const clientLog = copy?.log?.classified();
  const [variable] = unset;
  const mayBeUnset = VAGUE.has(failure.cause) || failure.cause === 'auth-required';
  if (variable !== undefined && mayBeUnset) {
    const summary = `The server fails, and its entry refers to ${unset.join(', ')}, which has no value.`;
    const fix = `Set ${unset.join(', ')} where the client starts, or write the value in the entry.`;
    return broken({ ...plain('missing-env', summary, fix), permanent: true }, 'preflight');
  }
  if (!VAGUE.has(failure.cause)) return broken(failure, 'probe');
  if (preflight?.suspicion) return broken(preflight.suspicion, 'preflight');
  const logKnows = clientLog && !VAGUE.has(clientLog.diagnosis.cause) && clientLog.diagnosis.cause !== 'healthy';
  if (failure.cause === 'unknown' && logKnows && now - clientLog.time < RECENT_MS['client log']) {
    return broken(retold(clientLog, now, 'it still fails'), 'client log');
  }
  return broken(failure, 'probe');
}

/** What a client would trip over, though the probe got through. A relay absorbs both. */
function byTolerantProbe(
  { strayLines, straySample, startMs }: ServerProbe,
  { server, client }: Evidence,
  context: Context,
): Conclusion | undefined {
  const { configured } = server;
  if (!configured || configured.supervised || server.relays.length > 0) return undefined;
  if (strayLines > 0) return broken(strayVerdict(straySample), 'probe');
  const limit = configured.startupLimitMs ?? client?.startupLimitMs;
  if (limit === undefined || startMs === null || startMs <= limit) return undefined;
  const summary = `The server took ${prettyMs(startMs)} to start, and ${client?.name} waits only ${prettyMs(limit)}.`;
  const fix = `Raise the client's start-up timeout. Or adopt it, so that the handshake is answered in time. For that, ${howTo(context, 'adopt', server.name)}`;
  return broken(plain('slow-start', summary, fix), 'probe');
}

/** A failed start that a fresh copy does not repeat still stands where the client's window lacks the server. */
function byFailedStart(
  copy: Copy,
  fault: CopyFault,
  { client, server }: Evidence,
  { caller }: Context,
  now: number,
): Conclusion | undefined {
  const entryChangedAt = statSync(server.configured?.file ?? '', { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const hasOtherPath =
    OF_THE_CLIENT.has(fault.diagnosis.cause) && entryChangedAt <= fault.time && caller.client !== server.client;
  if (hasOtherPath && fault.source === 'client log' && (copy.window || now - fault.time < RECENT_MS['client log']))
    return broken(retold(fault, now, `it starts from here, so ${client?.name} gives it another PATH`), fault.source);
  if (!copy.window) return undefined;
  const told = retold(fault, now, 'a fresh copy starts and answers now');
  const diagnosis = {
    ...withSummary(told, `${describeCopy(copy)} did not start.`, told.summary),
    permanent: false,
    fix: '',
  };
  return { ...broken(diagnosis, fault.source), needsReconnect: true };
}

/** The client's own copy can be dead, frozen or useless while a fresh one from here works. */
function byCopyFault(evidence: Evidence, context: Context, now: number): Conclusion | undefined {
  const { copy, probe } = evidence;
  if (!copy?.fault) return undefined;
  const { fault } = copy;
  if (fault.isFailedStart && probe) return byFailedStart(copy, fault, evidence, context, now);
  const what = { dropped: 'has dropped', degraded: 'is not working', failed: 'has failed' }[fault.state];
  const when =
    now - fault.time >= 1000 && fault.state === 'dropped' && !copy.relay ? `, ${ageOf(fault.time, now)}` : '';
  const sound = fault.needsReconnect ? 'so its entry is sound' : 'which proves nothing about that';
  const diagnosis = withSummary(
    fault.diagnosis,
    (copy.window || copy.log || copy.recorded) &&
      `${describeCopy(copy)} ${copy.window ? what : 'failed in its last run'}${when}.`,
    fault.diagnosis.summary,
    probe && `A fresh copy starts and answers, ${sound}.`,
  );
  return { ...broken(diagnosis, fault.source), needsReconnect: fault.needsReconnect };
}

/** A copy that runs, or may, with no certain fault. Undefined where its calls are seen to work. */
function byUnprovenCopy({ copy, probe, server }: Evidence, now: number): Conclusion | undefined {
  if (!copy || copy.isRunning === false || !(copy.window || copy.relay || copy.process)) return undefined;
  const { calls, relay, log } = copy;
  const unproven = (
    source: EvidenceSource,
    summary: string,
    diagnosis = plain('unknown', '', 'Nothing, unless a call fails.'),
  ): Conclusion => ({
    condition: 'unproven',
    diagnosis: { ...withSummary(diagnosis, `${describeCopy(copy)} ${summary}`, diagnosis.summary), permanent: false },
    source,
  });
  if (calls.kind === 'doubtful') return unproven(relay ? 'call log' : 'client log', 'is connected.', calls.diagnosis);
  if (relay) {
    if (relay.state === 'starting' && !probe) return unproven('relay', 'is still starting.');
    if (calls.kind === 'unseen') return unproven('relay', 'is connected, but we cannot see its calls.');
    return probe ? undefined : unproven('relay', 'is at work on a call, so it was not asked.');
  }
  const open = log?.connection?.unanswered;
  if (open) {
    const summary = `has not answered a call that was made ${ageOf(open.since, now)}. It may be slow or stuck, or the call was cancelled.`;
    return {
      ...unproven('client log', summary, plain('hang', '', 'Call it again, and replace it if it stays silent.')),
      needsReconnect: true,
    };
  }
  if (calls.kind === 'working' && (copy.isRunning || server.configured?.transport !== 'stdio')) return undefined;
  const state = copy.isRunning ? 'is running' : 'cannot be seen from here';
  const blind =
    calls.kind === 'none'
      ? 'It has had no call yet, so we cannot say that it works.'
      : 'We cannot see its calls, so we cannot say whether they work.';
  return unproven(
    copy.isRunning ? 'process' : 'probe',
    `${state}. ${blind}${probe ? ' A fresh copy starts and answers.' : ''}`,
  );
}

function byMissingCopy({ copy }: Evidence): Conclusion | undefined {
  if (!copy || !isCallers(copy) || copy.isRunning !== false || copy.relay) return undefined;
  const why =
    copy.log?.connection?.stage === 'dismissed'
      ? 'Its client stopped it.'
      : 'We cannot see whether it ended or was never started.';
  const summary = `${describeCopy(copy)} is not running. ${why} A fresh copy starts and answers, so its entry is sound.`;
  return { condition: 'unchecked', diagnosis: plain('unknown', summary), source: 'process', needsReconnect: true };
}

function byRecentDrop({ events, copy }: Evidence, now: number): Conclusion | undefined {
  const relay = copy?.relay;
  const remembered =
    relay?.lastFailure && !events.lastFailure && !relay.lastFailure.permanent ? relay.lastFailure : undefined;
  const drops = remembered ? [{ diagnosis: remembered, time: Date.parse(remembered.time) }] : events.drops;
  const recent = drops.filter(({ time }) => now - time <= RECENT_MS['event log']);
  const drop = recent.at(-1);
  if (!drop) return undefined;
  const told = retold(drop, now, relay ? 'it was restarted and answers now' : 'a fresh copy starts and answers now');
  const diagnosis = withSummary(
    told,
    told.summary,
    recent.length > 1 && `It has dropped ${recent.length} times in a day.`,
  );
  return {
    condition: 'recovered',
    diagnosis: { ...diagnosis, permanent: false },
    source: remembered ? 'relay' : 'event log',
  };
}

function healthy({ probe, copy, otherCopies }: Evidence, now: number): Conclusion {
  const tools = probe ? `, with ${count(probe.tools.length, 'tool')}` : '';
  const isSeen = copy && (copy.relay || (copy.window && copy.calls.kind === 'working'));
  const lastCall =
    isSeen && copy.calls.kind === 'working' && `Its last call was answered ${ageOf(copy.calls.time, now)}.`;
  const unseen = otherCopies.some(({ isRunning }) => isRunning)
    ? ''
    : " We see no client's copy of it, so this says nothing about one.";
  const summary = isSeen
    ? `${describeCopy(copy)} is ${probe ? 'connected and answers' : 'running'}${tools}.`
    : `A fresh copy starts and answers${tools}, so its entry is sound.${unseen}`;
  const diagnosis = withSummary(
    plain('healthy', '', isSeen ? 'Nothing to fix.' : 'If a client has lost it, reconnect it there.'),
    summary,
    lastCall,
  );
  return { condition: 'working', diagnosis, source: probe ? 'probe' : 'client log' };
}

function byLogsAlone({ events, copy, untried, server }: Evidence, now: number): Conclusion {
  const { lastFailure, drops, lastConnect = 0 } = events;
  const stillFailed = lastFailure !== undefined && lastFailure.time >= lastConnect;
  const logged = stillFailed ? lastFailure : drops.at(-1);
  const notTried = `it was not tried now, as ${untried}`;
  if (logged) {
    const diagnosis = retold(logged, now, stillFailed ? notTried : 'it connected again afterwards');
    return { condition: stillFailed ? 'broken' : 'recovered', diagnosis, source: 'event log' };
  }
  const clientLog = copy?.log?.classified();
  if (clientLog && !['healthy', 'unknown'].includes(clientLog.diagnosis.cause)) {
    return broken(retold(clientLog, now, notTried), 'client log');
  }
  const fix =
    server.configured?.approved === false
      ? 'Read its command, and approve it in the client if you trust it.'
      : 'Enable or start it in its client, then ask again.';
  return {
    condition: 'unchecked',
    diagnosis: plain('unknown', `No failure is on record, and ${notTried}.`, fix),
    source: null,
  };
}

/** What a fresh copy or its launch shows to be wrong, told after what became of the client's own. */
function byFreshCopy(evidence: Evidence, now: number): Conclusion | undefined {
  const { copy, preflight, probe } = evidence;
  if (copy?.isRunning && !copy.relay) return undefined;
  const failed = probe?.diagnosis ? byFailedProbe(probe.diagnosis, evidence, now) : undefined;
  const conclusion = preflight?.fault ? broken(preflight.fault, 'preflight') : failed;
  if (!conclusion || !copy?.window || copy.relay || !copy.fault) return conclusion;
  const lead = `${describeCopy(copy)} ${copy.fault.state === 'dropped' ? 'is gone' : 'has failed'}, and a fresh one fails too.`;
  return { ...conclusion, diagnosis: withSummary(conclusion.diagnosis, lead, conclusion.diagnosis.summary) };
}

function weigh(evidence: Evidence, context: Context, now: number): Conclusion {
  const { copy, preflight, probe } = evidence;
  const faulty = byFreshCopy(evidence, now) ?? byCopyFault(evidence, context, now);
  if (faulty) return faulty;
  if (!probe && !copy?.relay && !copy?.isRunning && evidence.untried) return byLogsAlone(evidence, now);
  if (probe && preflight?.placeholder) return broken(preflight.placeholder, 'preflight');
  return (
    (probe && byTolerantProbe(probe, evidence, context)) ??
    byUnprovenCopy(evidence, now) ??
    byMissingCopy(evidence) ??
    byRecentDrop(evidence, now) ??
    healthy(evidence, now)
  );
}

/** Weighs the evidence. The client's own copy comes first, and what happens now outweighs what a log remembers. */
export function judge(evidence: Evidence, context: Context, now: number): Conclusion {
  const conclusion = weigh(evidence, context, now);
  const { holder, copy } = evidence;
  if (!holder || conclusion.diagnosis.cause !== 'resource-in-use') return conclusion;
  if (!holder.isWorkingCopy || copy?.fault)
    return { ...conclusion, diagnosis: { ...conclusion.diagnosis, fix: holder.fix } };
  const summary = `It was not tried, as a second copy cannot start while ${holder.description}.`;
  return {
    condition: 'unchecked',
    diagnosis: plain('unknown', summary, 'Nothing to do, unless two clients need it at once.'),
    source: 'probe',
  };
}
