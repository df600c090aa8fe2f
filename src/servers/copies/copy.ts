import type { RelayStatus } from '../../control/protocol.ts';
import type { CallHealth } from '../../diagnosis/copies/calls.ts';
import type { CopyFacts, CopyFault, LoggedFailure } from '../../diagnosis/copies/unsupervised.ts';
import type { LoggedConnection } from '../../diagnosis/log/client-calls.ts';
import type { HostProcess } from '../../system/processes/row.ts';
import type { ClientWindow } from '../processes/client-windows.ts';

/** One connection of a client to a server: a live one, one that is missing from a live window, or the last that ended. */
export interface Copy {
  /** Absent where its client has quit, or is one that we do not recognise. */
  window?: ClientWindow;
  relay?: RelayStatus;
  /** What the client started, where no relay stands between them. */
  process?: HostProcess;
  /** Undefined where we cannot tell. */
  isRunning: boolean | undefined;
  fault?: CopyFault;
  calls: CallHealth;
  log?: { file: string; time: number; connection: LoggedConnection | undefined; classified(): LoggedFailure };
  /** What the event log has of this unsupervised copy. */
  recorded?: CopyFacts['seen'];
}

export const isCallers = ({ window }: Copy): boolean => window?.isCallers === true;
export const pidOf = ({ relay, process }: Copy): number | undefined => relay?.pid ?? process?.pid;

/** A copy whose calls all fail is not well, though it runs. */
export function faultOfCalls(calls: CallHealth, source: CopyFault['source']): CopyFault | undefined {
  return calls.kind === 'failing'
    ? { state: 'degraded', diagnosis: calls.diagnosis, time: calls.time, source }
    : undefined;
}

const WORST_FIRST = ['failed', 'dropped', 'degraded'];

/** The copy that a question is about: the caller's own, or else the one that fares worst. */
export function leadingCopy(copies: readonly Copy[]): Copy | undefined {
  const rank = ({ fault, isRunning }: Copy): number =>
    fault ? WORST_FIRST.indexOf(fault.state) : WORST_FIRST.length + Number(!isRunning);
  return copies.toSorted((a, b) => Number(isCallers(b)) - Number(isCallers(a)) || rank(a) - rank(b))[0];
}

/** The subject of a sentence about a copy. */
export function describeCopy(copy: Copy): string {
  const { window, relay } = copy;
  const pid = pidOf(copy);
  const sharers = relay?.shared?.connections ?? 1;
  const its = pid ? ` (pid ${pid}${sharers > 1 ? `, shared by ${sharers} connections` : ''})` : '';
  if (window?.isCallers) return `Your window's copy${its}`;
  const project = window?.project ?? relay?.project;
  return `${window?.client?.name ?? 'Its client'}'s copy${project ? ` in ${project}` : ''}${its}`;
}
