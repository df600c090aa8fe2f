import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import { DAY_MS } from '../../core/clock.ts';
import { count } from '../../core/text.ts';
import { type CallHealth, judgeCalls } from '../../diagnosis/copies/calls.ts';
import { type Crash, crashLoop } from '../../diagnosis/copies/crash-loop.ts';
import type { CopyFault } from '../../diagnosis/copies/unsupervised.ts';
import { plainDiagnosis, withLead } from '../../diagnosis/verdict.ts';
import type { EventType, LoggedEvent } from '../../store/events.ts';
import type { EventLog } from '../../store/reader.ts';
import { type KnownServer, loggedName } from '../load.ts';
import { isWindowId } from '../processes/client-windows.ts';
import { type Copy, faultOfCalls } from './copy.ts';

const MAX_EVENTS = 300;
const MAX_CALLS = 20;
/** Only a new run can clear a fault that came while serving, so one that gets none is let go after this. */
const SHOWN_MS = 7 * DAY_MS;
const LIFE: readonly EventType[] = ['start', 'connect', 'drop', 'hang'];

export interface LoggedDrop extends Crash {
  /** The server had been serving, as against failing to start. */
  wasServing: boolean;
}

/** The failures among events, oldest first. */
export function failuresIn(events: readonly LoggedEvent[]): LoggedDrop[] {
  const serving = new Set<string>();
  return events.flatMap(({ type, relay, diagnosis, time }) => {
    const wasServing = serving.delete(relay);
    if (type === 'connect') serving.add(relay);
    return diagnosis ? { diagnosis, time: Date.parse(time), wasServing } : [];
  });
}

function loopIn(events: readonly LoggedEvent[], now: number): Omit<CopyFault, 'state'> | undefined {
  const crashes = failuresIn(events).filter(({ wasServing }) => wasServing);
  const diagnosis = crashLoop(crashes, now);
  return diagnosis && { diagnosis, time: crashes.at(-1)?.time ?? now, source: 'event log' };
}

function callsOf(
  log: EventLog,
  name: string,
  relay: string,
  events: readonly LoggedEvent[],
  platform: NodeJS.Platform,
): CallHealth {
  const startedAt = Date.parse(events.findLast(({ type }) => type === 'start')?.time ?? '') || 0;
  return judgeCalls(log.lines({ name, relay, kind: 'call', limit: MAX_CALLS }), { platform }, startedAt);
}

function faultOfRelay({ state, lastFailure, callsInFlight }: RelayStatus, now: number): CopyFault | undefined {
  if (state === 'degraded') {
    const summary = `It is alive, but does not answer health checks${callsInFlight > 0 ? ` while it works on ${count(callsInFlight, 'call')}` : ''}.`;
    const fix = 'Give it time if its work is slow. Otherwise restart it with force.';
    return { state, diagnosis: plainDiagnosis('hang', summary, fix), time: now, source: 'relay' };
  }
  if ((state !== 'dropped' && state !== 'failed') || !lastFailure) return undefined;
  const { time, ...diagnosis } = lastFailure;
  return { state, diagnosis, time: Date.parse(time), source: 'relay' };
}

/** A live relay's copy. `log` is undefined where the event log cannot be read. */
export function relayedCopy(
  relay: RelayStatus,
  log: EventLog | undefined,
  now: number,
  platform: NodeJS.Platform,
): Copy {
  const { name } = relay;
  // A server that has run once has no earlier life to read of.
  const hasPast = relay.restarts > 0 || relay.lastFailure !== null;
  const events = (hasPast && log?.events({ name, relay: relay.relay, types: LIFE, limit: MAX_EVENTS })) || [];
  const calls: CallHealth =
    log && relay.logsCalls ? callsOf(log, name, relay.relay, events, platform) : { kind: 'unseen' };
  const own = faultOfRelay(relay, now);
  const loop = own?.diagnosis.permanent ? undefined : loopIn(events, now);
  const fault = loop
    ? { ...loop, state: own?.state === 'failed' ? own.state : ('degraded' as const) }
    : (own ?? faultOfCalls(calls, 'call log'));
  return { relay, isRunning: ['starting', 'connected', 'degraded'].includes(relay.state), fault, calls };
}

/** A server's latest events under any relay of its client, oldest first. */
export function eventsOf(log: EventLog, server: KnownServer, types = LIFE): LoggedEvent[] {
  const project = server.project ?? undefined;
  const events = log.events({ name: loggedName(server), project, types, limit: MAX_EVENTS });
  const isIts = ({ client }: LoggedEvent): boolean =>
    server.client === null ? client !== OWN_CLIENT : [null, server.client].includes(client);
  return events.filter((event) => !isWindowId(event.relay) && isIts(event));
}

/** The last run of a server that no client runs now, if it ended badly and nothing has started the server since. */
export function failedLastRun(
  server: KnownServer,
  log: EventLog,
  now: number,
  platform: NodeJS.Platform,
): Copy | undefined {
  const name = loggedName(server);
  const [anyEvent] = log.marks(name, LIFE);
  const all = anyEvent ? eventsOf(log, server, [...LIFE, 'stop', 'checked']) : [];
  const last = all.at(-1);
  if (!last) return undefined;
  const run = all.findLast(({ type }) => LIFE.includes(type))?.relay;
  const events = all.filter(({ relay }) => relay === run);
  const lastConnect = events.findLastIndex(({ type }) => type === 'connect');
  const loss = failuresIn(events.slice(Math.max(lastConnect, 0))).at(-1);
  const calls = callsOf(log, name, run ?? '', events, platform);
  // A fresh copy that starts clears a failed start. It says nothing of crashes or of calls.
  const failedStart =
    loss && !loss.wasServing && last.type !== 'checked' ? { ...loss, source: 'event log' as const } : undefined;
  const endedAt = Date.parse(events.at(-1)?.time ?? '');
  const whileServing =
    now - endedAt < SHOWN_MS ? (loopIn(events, endedAt) ?? faultOfCalls(calls, 'call log')) : undefined;
  const fault = failedStart ?? whileServing;
  if (!fault) return undefined;
  const diagnosis = withLead('Its last run failed, and no client runs it now.', fault.diagnosis);
  return {
    isRunning: false,
    calls,
    fault: { state: 'failed', diagnosis, time: fault.time, source: fault.source, isFailedStart: fault === failedStart },
  };
}
