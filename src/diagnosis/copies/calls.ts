import type { Cause, Diagnosis, Failure } from '../../core/diagnosis.ts';
import type { LogLine } from '../../store/events.ts';
import { classify } from '../classify.ts';
import { plainDiagnosis, quoted } from '../verdict.ts';

/** Causes that lie in the server's set-up, and not in what one call asked for. */
const OF_THE_SERVER = new Set<Cause>([
  'auth-required',
  'session-expired',
  'missing-dependency',
  'missing-env',
  'runtime-version',
  'docker-unavailable',
  'resource-in-use',
  'tls-untrusted',
  'unreachable',
]);
const isOfServer = (found: Diagnosis): boolean => OF_THE_SERVER.has(found.cause) || found.lacksGrant === true;
/** A call can meet these through an address in its own arguments, so it takes the same error twice. */
const NEED_REPEAT = new Set<Cause>(['unreachable', 'tls-untrusted']);
const MAX_JUDGED = 5;
const SUSPICIOUS_RUN = 3;
const SESSION_FIX = 'Restart the server, so that it opens a new session.';

/**
 * What a copy's latest calls show. `failing`: they all fail for one cause. `doubtful`: the last ones failed, which
 * proves no fault and does not let us call it healthy either.
 */
export type CallHealth =
  | { kind: 'unseen' | 'none' }
  | { kind: 'working'; time: number }
  | { kind: 'failing' | 'doubtful'; time: number; diagnosis: Diagnosis };

function causeOf({ text, diagnosis }: LogLine, facts: Failure): Diagnosis {
  // A call that fails is read as a start that fails: its error is the cause, and not a server's last words.
  const found = diagnosis ?? classify({ ...facts, errorReply: text, phase: 'startup' });
  return found.cause === 'session-expired' ? { ...found, fix: SESSION_FIX } : found;
}

function lead(failed: number, isCertain: boolean): string {
  if (!isCertain)
    return `Its last ${failed === 1 ? 'call' : `${failed} calls`} failed, which may or may not be a fault of the server.`;
  return failed === 1 ? 'Its only call failed.' : `Its last ${failed} calls all failed.`;
}

/** Judges calls, oldest first and redacted. Those before `startedAt` were made to an earlier process. */
export function judgeCalls(lines: readonly LogLine[], facts: Failure, startedAt = 0): CallHealth {
  // Our own refusals say nothing of the server, unless they pass on its HTTP error.
  const calls = lines.filter(({ refused, diagnosis }) => !refused || (diagnosis && OF_THE_SERVER.has(diagnosis.cause)));
  const last = calls.at(-1);
  if (!last) return { kind: 'none' };
  const time = Date.parse(last.time);
  if (last.ok) return { kind: 'working', time };
  const lastGood = calls.findLastIndex(({ ok }) => ok);
  const failed = calls.slice(lastGood + 1);
  const judged = failed.slice(-MAX_JUDGED).map((call) => ({ call, ...causeOf(call, facts) }));
  const known = judged.findLast(isOfServer);
  if (!known) {
    if (lastGood >= 0 && failed.length < SUSPICIOUS_RUN) return { kind: 'working', time };
    const summary = `${lead(failed.length, false)} The call says ${quoted(last.text)}.`;
    const fix = "Check the call's arguments against that error.";
    return { kind: 'doubtful', time, diagnosis: plainDiagnosis('unknown', summary, fix) };
  }
  const { call, ...diagnosis } = known;
  const alike = judged
    .filter(isOfServer)
    .filter((other) => other.cause === known.cause && (!NEED_REPEAT.has(known.cause) || other.call.text === call.text));
  const isCertain = alike.length > 1 || (lastGood < 0 && failed.length === 1 && !NEED_REPEAT.has(known.cause));
  const isCurrent = time >= startedAt;
  const opening = isCurrent
    ? lead(failed.length, isCertain)
    : 'It has had no call since it was restarted. Before that, its calls failed.';
  return {
    kind: isCertain && isCurrent ? 'failing' : 'doubtful',
    time,
    diagnosis: { ...diagnosis, summary: `${opening} ${diagnosis.summary}`, evidence: [] },
  };
}
