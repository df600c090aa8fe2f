import prettyMs from 'pretty-ms';
import type { Cause, Diagnosis } from '../../../core/diagnosis.ts';
import { strayVerdict } from '../../../diagnosis/steps/output.ts';
import { plainDiagnosis as plain } from '../../../diagnosis/verdict.ts';
import type { Context } from '../../../servers/context.ts';
import { describeCopy } from '../../../servers/copies/copy.ts';
import { howTo } from '../../advice.ts';
import type { Evidence } from '../evidence.ts';
import type { ServerProbe } from '../probe.ts';
import { broken, type Conclusion, RECENT_MS, retold, withSummary } from './conclusion.ts';

/** Causes that say little, so that any other source's is better. */
const VAGUE = new Set<Cause>(['unknown', 'crash', 'hang']);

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

/** What a fresh copy or its launch shows to be wrong, told after what became of the client's own. */
export function byFreshCopy(evidence: Evidence, now: number): Conclusion | undefined {
  const { copy, preflight, probe } = evidence;
  if (copy?.isRunning && !copy.relay) return undefined;
  const failed = probe?.diagnosis ? byFailedProbe(probe.diagnosis, evidence, now) : undefined;
  const conclusion = preflight?.fault ? broken(preflight.fault, 'preflight') : failed;
  if (!conclusion || !copy?.window || copy.relay || !copy.fault) return conclusion;
  const lead = `${describeCopy(copy)} ${copy.fault.state === 'dropped' ? 'is gone' : 'has failed'}, and a fresh one fails too.`;
  return { ...conclusion, diagnosis: withSummary(conclusion.diagnosis, lead, conclusion.diagnosis.summary) };
}

/** What a client would trip over, though the probe got through. A relay absorbs both. */
export function byTolerantProbe(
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
