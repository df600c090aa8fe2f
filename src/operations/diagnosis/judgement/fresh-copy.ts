import prettyMs from 'pretty-ms';
import type { Cause, Diagnosis } from '../../../core/diagnosis.ts';
import { RAISE_LIMIT } from '../../../diagnosis/client-advice.ts';
import { strayVerdict } from '../../../diagnosis/steps/output.ts';
import { plainDiagnosis as plain, withLead } from '../../../diagnosis/verdict.ts';
import { describeCopy } from '../../../servers/copies/copy.ts';
import { howTo } from '../../advice.ts';
import type { Evidence } from '../evidence.ts';
import { byCopyFault } from './clients-copy.ts';
import { broken, type Conclusion, RECENT_MS, retold } from './conclusion.ts';

/** Causes that say little, so that any other source's is better. */
const VAGUE = new Set<Cause>(['unknown', 'crash', 'hang']);

function byFailedProbe(failure: Diagnosis, { preflight, copy, unset, now }: Evidence): Conclusion {
  if (failure.isUnsure) return broken(failure, 'probe');
  const clientLog = copy?.log?.classified();
  const mayBeUnset = VAGUE.has(failure.cause) || failure.cause === 'auth-required';
  if (unset.length > 0 && mayBeUnset) {
    const summary = `The server fails, and its entry refers to ${unset.join(', ')}, which has no value.`;
    const fix = `Set ${unset.join(', ')} where the client starts, or write the value in the entry.`;
    // Only a refused key shows that the variable is to blame.
    const permanent = failure.cause === 'auth-required' && failure.permanent;
    return broken({ ...plain('missing-env', summary, fix), permanent }, 'preflight');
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
export function byFreshCopy(evidence: Evidence): Conclusion | undefined {
  const { copy, preflight, probe } = evidence;
  if (copy?.isRunning && !copy.relay) return undefined;
  const failed = probe?.diagnosis ? byFailedProbe(probe.diagnosis, evidence) : undefined;
  const conclusion = preflight?.fault ? broken(preflight.fault, 'preflight') : failed;
  // What the client's own copy says of itself is better than a doubt.
  if (conclusion?.diagnosis.isUnsure && copy?.fault && !VAGUE.has(copy.fault.diagnosis.cause))
    return byCopyFault({ ...evidence, probe: undefined });
  if (!conclusion || !copy?.window || copy.relay || !copy.fault) return conclusion;
  const lead = `${describeCopy(copy)} ${copy.fault.state === 'dropped' ? 'is gone' : 'has failed'}, and a fresh one fails too.`;
  return { ...conclusion, diagnosis: withLead(lead, conclusion.diagnosis) };
}

/** What a client would trip over, though the probe got through. A relay absorbs both. */
export function byTolerantProbe({ probe, server, client, caller }: Evidence): Conclusion | undefined {
  const { configured } = server;
  if (!probe || !configured || configured.supervised || server.relays.length > 0) return undefined;
  const { strayLines, straySample, startMs } = probe;
  if (strayLines > 0) return broken(strayVerdict(straySample), 'probe');
  const limit = configured.startupLimitMs ?? client?.startupLimitMs;
  if (limit === undefined || startMs === null || startMs <= limit) return undefined;
  const summary = `The server took ${prettyMs(startMs)} to start, and ${client?.name} waits only ${prettyMs(limit)}.`;
  const fix = `${RAISE_LIMIT} Once it is adopted, the handshake is answered in time. For that, ${howTo({ caller }, 'adopt', server.name)}`;
  return broken(plain('slow-start', summary, fix), 'probe');
}
