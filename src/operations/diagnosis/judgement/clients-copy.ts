import { statSync } from 'node:fs';
import type { Cause } from '../../../core/diagnosis.ts';
import type { CopyFault } from '../../../diagnosis/copies/unsupervised.ts';
import { plainDiagnosis as plain, withLead, withSummary } from '../../../diagnosis/verdict.ts';
import { type Copy, describeCopy, isCallers } from '../../../servers/copies/copy.ts';
import type { Evidence } from '../evidence.ts';
import { ageOf, broken, type Conclusion, type EvidenceSource, RECENT_MS, retold } from './conclusion.ts';

/** Faults of the client's own PATH, which a probe from a terminal cannot meet. */
const OF_THE_CLIENT = new Set<Cause>(['command-not-found', 'runtime-version', 'windows-spawn']);

/** A failed start that a fresh copy does not repeat still stands where the client's window lacks the server. */
function byFailedStart(copy: Copy, fault: CopyFault, evidence: Evidence): Conclusion | undefined {
  const { client, server, caller, now } = evidence;
  const entryChangedAt = statSync(server.configured?.file ?? '', { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const hasOtherPath =
    OF_THE_CLIENT.has(fault.diagnosis.cause) && entryChangedAt <= fault.time && caller.client !== server.client;
  if (hasOtherPath && fault.source === 'client log' && (copy.window || now - fault.time < RECENT_MS['client log']))
    return broken(retold(fault, now, `it starts from here, so ${client?.name} gives it another PATH`), fault.source);
  if (!copy.window) return undefined;
  const told = retold(fault, now, 'a fresh copy starts and answers now');
  const diagnosis = { ...withLead(`${describeCopy(copy)} did not start.`, told), permanent: false, fix: '' };
  return { ...broken(diagnosis, fault.source), needsReconnect: true };
}

/** The client's own copy can be dead, frozen or useless while a fresh one from here works. */
export function byCopyFault(evidence: Evidence): Conclusion | undefined {
  const { copy, probe, now } = evidence;
  if (!copy?.fault) return undefined;
  const { fault } = copy;
  // A fresh copy runs with the grants of whoever asks, and not with those of the client's copy.
  if (fault.isFailedStart && probe && !fault.diagnosis.lacksGrant) return byFailedStart(copy, fault, evidence);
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
export function byUnprovenCopy({ copy, probe, server, now }: Evidence): Conclusion | undefined {
  if (!copy || copy.isRunning === false || !(copy.window || copy.relay || copy.process)) return undefined;
  const { calls, relay, log } = copy;
  const unproven = (
    source: EvidenceSource,
    summary: string,
    diagnosis = plain('unknown', '', 'Nothing, unless a call fails.'),
  ): Conclusion => ({
    condition: 'unproven',
    diagnosis: { ...withLead(`${describeCopy(copy)} ${summary}`, diagnosis), permanent: false },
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
    const diagnosis = plain('hang', '', 'Call it again, and replace it if it stays silent.');
    return { ...unproven('client log', summary, diagnosis), needsReconnect: true };
  }
  if (calls.kind === 'working' && (copy.isRunning || server.configured?.transport !== 'stdio')) return undefined;
  const state = copy.isRunning ? 'is running' : 'cannot be seen from here';
  const blind =
    calls.kind === 'none'
      ? 'It has had no call yet, so we cannot say that it works.'
      : 'We cannot see its calls, so we cannot say whether they work.';
  const fresh = probe ? ' A fresh copy starts and answers.' : '';
  return unproven(copy.isRunning ? 'process' : 'probe', `${state}. ${blind}${fresh}`);
}

export function byMissingCopy({ copy }: Evidence): Conclusion | undefined {
  if (!copy || !isCallers(copy) || copy.isRunning !== false || copy.relay) return undefined;
  const why =
    copy.log?.connection?.stage === 'dismissed'
      ? 'Its client stopped it.'
      : 'We cannot see whether it ended or was never started.';
  const summary = `${describeCopy(copy)} is not running. ${why} A fresh copy starts and answers, so its entry is sound.`;
  return { condition: 'unchecked', diagnosis: plain('unknown', summary), source: 'process', needsReconnect: true };
}
