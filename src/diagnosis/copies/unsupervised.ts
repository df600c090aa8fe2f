import prettyMs from 'pretty-ms';
import type { Cause, Diagnosis } from '../../core/diagnosis.ts';
import { oneLine, truncate } from '../../core/text.ts';
import type { LoggedConnection } from '../log/client-calls.ts';
import { plainDiagnosis as plain } from '../verdict.ts';
import type { Crash } from './crash-loop.ts';

/** How long a call must have been open, by whether the server is seen not to read its input. */
const SILENCE_MS = { unread: 2000, unknown: 30_000 };

/** What is wrong with one copy of a server now. */
export interface CopyFault extends Crash {
  state: 'dropped' | 'degraded' | 'failed';
  source: 'process' | 'client log' | 'relay' | 'event log' | 'call log';
  /** A new connection is all that it needs. */
  needsReconnect?: boolean;
  /** It never got as far as serving, so a fresh copy that starts is news. */
  isFailedStart?: boolean;
}

/** What the classifier makes of a client's log. */
export interface LoggedFailure extends Crash {
  /** Undefined where the log does not show that the connection was lost or never made. */
  outcome: 'start failed' | 'ended' | 'silent' | undefined;
}

/** What can be seen from outside of a copy that its client runs without a relay. */
export interface CopyFacts {
  /** Undefined for a remote server, and where we cannot tell. */
  isRunning: boolean | undefined;
  /** The process of it that the system has stopped. */
  stoppedPid: number | undefined;
  /** Undefined where we cannot tell. */
  hasUnreadInput: boolean | undefined;
  connection: LoggedConnection | undefined;
  /** Classifies the client's log, which takes a while. */
  logged(): LoggedFailure | undefined;
  /** A manager saw it running under this window, and perhaps then saw it gone. */
  seen: { pid: number | undefined; goneAt: number | undefined } | undefined;
}

const named = (tool: string): string => `"${truncate(oneLine(tool), 80)}"`;
const VAGUE = new Set<Cause>(['unknown', 'healthy', 'crash']);

function dropped({ connection, logged, seen }: CopyFacts, now: number): CopyFault {
  const inCall = connection?.unanswered && !connection.unanswered.timedOutAt ? connection.unanswered.tool : undefined;
  const isLogged = connection ? connection.stage === 'closed' : logged()?.outcome === 'ended';
  const its = `Its process${seen?.pid === undefined ? '' : ` (pid ${seen.pid})`}`;
  const summary =
    inCall !== undefined
      ? `${its} ended in the middle of a call to ${named(inCall)}, so it crashed or was killed. That call may or may not have taken effect.`
      : `${its} is gone: it crashed or was killed${connection ? ' between calls' : ', unless it was stopped in its client'}.`;
  const fromLog = isLogged ? logged()?.diagnosis : undefined;
  const saysMore = fromLog && (!VAGUE.has(fromLog.cause) || (!connection && fromLog.cause === 'crash'));
  return {
    state: 'dropped',
    diagnosis: saysMore
      ? { ...fromLog, permanent: false }
      : plain('crash', `${summary} Without a relay, we cannot see its exit code or last output.`),
    time: (isLogged ? (connection?.stageAt ?? logged()?.time) : seen?.goneAt) ?? now,
    source: isLogged ? 'client log' : 'process',
    needsReconnect: true,
  };
}

function frozen(diagnosis: Diagnosis, time: number, source: CopyFault['source']): CopyFault {
  return { state: 'degraded', diagnosis, time, source, needsReconnect: true };
}

/** A server that reads its input may be slow, or its call may have been cancelled. Neither is a fault. */
function silent({ connection, hasUnreadInput }: CopyFacts, now: number): CopyFault | undefined {
  if (!connection?.unanswered) return undefined;
  const { tool, since, timedOutAt } = connection.unanswered;
  const waitedMs = (timedOutAt ?? now) - since;
  const isSilent = hasUnreadInput !== false && waitedMs >= SILENCE_MS[hasUnreadInput ? 'unread' : 'unknown'];
  if (timedOutAt === undefined && !isSilent) return undefined;
  const waited = prettyMs(Math.max(waitedMs, 1000), { secondsDecimalDigits: 0 });
  const sign = hasUnreadInput ? 'has stopped reading its input' : 'has answered nothing since';
  const summary = `It left a call to ${named(tool)} unanswered for ${waited}, and ${sign}. It is frozen, or still at work on that call.`;
  return frozen(plain('hang', summary), since, 'client log');
}

/** The fault that the process table and the client's log show, if they show one. */
export function faultOfCopy(facts: CopyFacts, now: number): CopyFault | undefined {
  const { isRunning, stoppedPid, connection, seen } = facts;
  if (stoppedPid !== undefined) {
    const summary = `It is frozen: the system has stopped its process (pid ${stoppedPid}), as SIGSTOP or a debugger does, so it answers nothing.`;
    const fix = `"kill -CONT ${stoppedPid}" lets it go on with its state. Or replace it.`;
    return frozen(plain('hang', summary, fix), now, 'process');
  }
  if (connection?.stage === 'dismissed') return undefined;
  const logged = connection && connection.stage !== 'start failed' ? undefined : facts.logged();
  if (isRunning !== true) {
    if (logged && (connection || logged.outcome === 'start failed')) {
      const { diagnosis, time } = logged;
      return { state: 'failed', diagnosis, time, source: 'client log', isFailedStart: true };
    }
    const hasEnded = connection ? connection.stage === 'closed' : logged?.outcome === 'ended';
    if (hasEnded || (isRunning === false && (seen || connection?.stage === 'connected'))) return dropped(facts, now);
  }
  if (isRunning === false) return undefined;
  if (connection) return silent(facts, now);
  return logged?.outcome === 'silent' ? frozen(logged.diagnosis, logged.time, 'client log') : undefined;
}
