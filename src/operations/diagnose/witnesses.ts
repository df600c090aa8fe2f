import { statSync } from 'node:fs';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { UnsetReference } from '../../config/resolve.ts';
import type { RelayStatus } from '../../core/control.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { LoggedEvent } from '../../core/events.ts';
import type { ConfiguredServer } from '../../core/inventory.ts';
import type { Redactor } from '../../core/redact.ts';
import { classify } from '../../diagnosis/classify.ts';
import { readClientLog } from '../../diagnosis/evidence/client-log.ts';
import { missingLauncher, type Preflight, preflight } from '../../diagnosis/evidence/preflight.ts';
import { sceneOf } from '../../diagnosis/scene.ts';
import { loadClients } from '../../inventory/clients.ts';
import { unsetVariables } from '../../inventory/launch.ts';
import { readEventLog } from '../../store/reader.ts';
import { launchOf, reasonNotToStart } from '../choose.ts';
import type { Context } from '../context.ts';
import { type ProbeLimits, probeKnown, type ServerProbe } from '../probe.ts';
import type { KnownServer } from '../survey.ts';

const MOST_EVENTS = 500;
const WORST_FIRST = ['failed', 'dropped', 'degraded', 'starting', 'connected', 'idle', 'stopped'];

/** What a log says of an earlier time. */
export interface Testimony {
  diagnosis: Diagnosis;
  /** Milliseconds since 1970. */
  time: number;
  /** The server had been serving, and was lost. */
  dropped: boolean;
}

export interface EventHistory {
  lastFailure?: Testimony;
  /** The latest loss of a working server, which the failed restarts after it would hide. */
  lastDrop?: Testimony;
  lastConnect?: number;
  unreadable?: string;
}

/** All that was found out about one server, in the order it is asked for. */
export interface Witnesses {
  server: KnownServer;
  client?: ClientDescriptor;
  /** Of its live relays, the one that fares worst. */
  relay?: RelayStatus;
  events: EventHistory;
  preflight?: Preflight;
  clientLog?: Testimony & { file: string; entryChangedSince: boolean };
  probe?: ServerProbe;
  /** Why it could not be tried. */
  untried?: string;
  /** Variables that its entry refers to, and that have no value here. */
  unset: string[];
}

function toHistory(events: readonly LoggedEvent[]): EventHistory {
  const history: EventHistory = {};
  const serving = new Set<string>();
  for (const { type, relay, diagnosis, time: written } of events) {
    const time = Date.parse(written);
    if (type === 'connect') {
      serving.add(relay);
      history.lastConnect = time;
      continue;
    }
    const dropped = serving.delete(relay);
    if (!diagnosis) continue;
    history.lastFailure = { diagnosis, time, dropped };
    if (dropped) history.lastDrop = history.lastFailure;
  }
  return history;
}

async function askEventLog(context: Context, server: KnownServer): Promise<EventHistory> {
  const name = server.configured?.wrapper?.name ?? server.name;
  const live = new Set(server.relays.map(({ relay }) => relay));
  const isIts = (event: LoggedEvent): boolean =>
    live.size > 0 ? live.has(event.relay) : server.client === null || [null, server.client].includes(event.client);
  const query = { name, project: server.project ?? undefined, limit: MOST_EVENTS };
  try {
    const events = await readEventLog(context.home, (log) =>
      log.events({ ...query, types: ['start', 'connect', 'drop', 'hang'] }),
    );
    return toHistory(events.filter(isIts));
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}

async function askClientLog(
  context: Context,
  client: ClientDescriptor,
  server: ConfiguredServer,
  redactor: Redactor,
): Promise<Witnesses['clientLog']> {
  const log = await readClientLog(context, client, server);
  if (!log) return undefined;
  // The entry's placeholders were the client's to fill in, so they are no evidence here.
  const literal = (text: string | null): string | undefined => (text === null || text.includes('{') ? undefined : text);
  const failure = {
    stderr: redactor.text(log.text),
    command: literal(server.command),
    args: server.args.filter(literal),
    url: literal(server.url),
    platform: context.platform,
  };
  const diagnosis = classify(failure);
  const { phase, ended, hang } = sceneOf(failure);
  const entryChangedSince = (statSync(server.file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > log.time;
  const dropped = phase === 'running' && (ended || hang === true);
  return { diagnosis, time: log.time, dropped, file: log.file, entryChangedSince };
}

async function checkLaunch(context: Context, server: KnownServer, redactor: Redactor): Promise<Partial<Witnesses>> {
  const untried = reasonNotToStart(server);
  if (untried) return { untried };
  const noLauncher = server.configured && missingLauncher(server.configured);
  if (noLauncher) return { preflight: { fault: noLauncher, facts: [] } };
  try {
    const launch = launchOf(context, server);
    redactor.learnFrom(launch);
    const unset = server.configured ? unsetVariables(context, server.configured) : [];
    return { preflight: await preflight(context, launch), unset };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const fault = classify({ stderr: `Error: ${error.message}`, phase: 'startup' });
    const isFault = error instanceof UnsetReference || fault.cause === 'bad-path';
    return isFault ? { preflight: { fault, facts: [] } } : { untried: error.message.replace(/\.$/, '') };
  }
}

/** Gathers the evidence. A server is started only where it is approved, enabled, and not running under a relay. */
export async function hearWitnesses(
  context: Context,
  server: KnownServer,
  redactor: Redactor,
  limits: ProbeLimits,
): Promise<Witnesses> {
  const { configured, relays } = server;
  const client = loadClients(context).clients.find(({ id }) => id === server.client);
  const [relay] = relays.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));
  const found: Witnesses = { server, client, relay, events: await askEventLog(context, server), unset: [] };
  // A relay has the client's real environment, of which ours is only a likeness.
  if (!relay) Object.assign(found, await checkLaunch(context, server, redactor));
  if (!relay && client && configured && !configured.supervised) {
    found.clientLog = await askClientLog(context, client, configured, redactor);
  }
  const canAnswer = relay ? ['connected', 'idle'].includes(relay.state) : !found.untried && !found.preflight?.fault;
  const isBusy = (relay?.callsInFlight ?? 0) > 0;
  if (canAnswer && !isBusy) found.probe = await probeKnown(context, server, redactor, limits);
  return found;
}
