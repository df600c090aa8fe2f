import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { unsetVariables } from '../../clients/launch.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { LaunchError, symptomOf } from '../../core/launch-error.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { classify } from '../../diagnosis/classify.ts';
import { asItsClient, withDoubt } from '../../servers/client-environment.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, leadingCopy } from '../../servers/copies/copy.ts';
import { findHolder, type Holder } from '../../servers/copies/holder.ts';
import type { Running } from '../../servers/copies/running.ts';
import { eventsOf, failuresIn, type LoggedDrop } from '../../servers/copies/supervised.ts';
import { launcherWarning, missingLauncher, type Preflight, preflight } from '../../servers/evidence/preflight.ts';
import type { KnownServer } from '../../servers/load.ts';
import { launchOf } from '../../servers/select.ts';
import { readEventLog } from '../../store/reader.ts';
import { type ProbeLimits, probeKnown, reasonNotToProbe, type ServerProbe } from './probe.ts';

interface EventHistory {
  lastFailure?: LoggedDrop;
  /** The failures of a working server, which the failed restarts after them would hide. Oldest first. */
  drops: LoggedDrop[];
  lastConnect?: number;
  unreadable?: string;
}

/** All that was found out about one server, in the order it is asked for. */
export interface Evidence extends Pick<Context, 'caller'> {
  server: KnownServer;
  client?: ClientDescriptor;
  /** The copy that the question is about: the caller's own, or else the one that fares worst. */
  copy?: Copy;
  otherCopies: Copy[];
  events: EventHistory;
  preflight?: Preflight;
  launcherWarning?: string;
  probe?: ServerProbe;
  /** Who has the port or lock that it could not get. */
  holder?: Holder;
  /** Why it could not be tried. */
  untried?: string;
  /** Variables that its entry refers to, and that have no value here. */
  unset: string[];
  /** When the last of it was found. */
  now: number;
}

async function askEventLog(context: Context, server: KnownServer, copy: Copy | undefined): Promise<EventHistory> {
  try {
    const all = await readEventLog(context.stateDir, (log) => eventsOf(log, server));
    const events = all.filter(({ relay }) => !copy?.relay || relay === copy.relay.relay);
    const failures = failuresIn(events);
    const connected = events.findLast(({ type }) => type === 'connect');
    return {
      lastFailure: failures.at(-1),
      drops: failures.filter(({ wasServing }) => wasServing),
      lastConnect: connected && Date.parse(connected.time),
    };
  } catch (error) {
    return { drops: [], unreadable: messageOf(error) };
  }
}

async function checkLaunch(context: Context, server: KnownServer, redactor: Redactor): Promise<Partial<Evidence>> {
  const untried = reasonNotToProbe(context, { ...server, relays: [] });
  if (untried) return { untried };
  const noLauncher = server.configured && missingLauncher(context, server.configured);
  if (noLauncher) return { preflight: { fault: noLauncher, facts: [] } };
  const doubted = (failure: Diagnosis | undefined): Diagnosis | undefined =>
    failure && withDoubt(context, server, failure);
  try {
    const launch = launchOf(context, server);
    redactor.learnFrom(launch);
    const unset = server.configured ? unsetVariables(asItsClient(context, server), server.configured) : [];
    const found = await preflight(context, launch);
    return { preflight: { ...found, fault: doubted(found.fault), placeholder: doubted(found.placeholder) }, unset };
  } catch (error) {
    if (error instanceof LaunchError) return { preflight: { fault: doubted(classify(symptomOf(error))), facts: [] } };
    if (error instanceof UserError) return { untried: error.message.replace(/\.$/, '') };
    throw error;
  }
}

/** A second copy would prove nothing about the client's, and could take its port, its lock or its login. */
function mayBeRunning({ configured }: KnownServer, copy: Copy | undefined): boolean {
  const isConnected = configured?.transport === 'stdio' && copy?.window && copy.log?.connection?.stage === 'connected';
  return copy?.isRunning ?? Boolean(isConnected);
}

/** Gathers the evidence. A server is started only where it is approved, enabled, and not being run by its client. */
export async function gatherEvidence(
  context: Context,
  server: KnownServer,
  running: Running,
  limits: ProbeLimits,
): Promise<Evidence> {
  const { redactor } = running.known;
  // A relay whose server is switched off only keeps the connection open.
  const copies = running.copiesOf(server).filter(({ relay }) => !relay?.isOff);
  const copy = leadingCopy(copies);
  const relay = copy?.relay;
  const client = copy?.window?.client ?? server.descriptor;
  const otherCopies = copies.filter((other) => other !== copy);
  const events = await askEventLog(context, server, copy);
  // A relay has the client's real environment, of which ours is only a likeness.
  const checked = relay ? {} : await checkLaunch(context, server, redactor);
  const canAnswer = relay
    ? ['connected', 'idle', 'starting'].includes(relay.state) && relay.callsInFlight === 0 && !copy.fault
    : !checked.untried && !checked.preflight?.fault && !mayBeRunning(server, copy);
  const asked = { ...server, relays: relay ? [relay] : [] };
  const probe =
    canAnswer && !limits.triesNothing
      ? await probeKnown(context, asked, redactor, { ...limits, skipsMemory: true })
      : undefined;
  const failure = probe?.diagnosis ?? copy?.fault?.diagnosis;
  const holder = failure && (await findHolder(context, server, failure, running, copy));
  const { caller } = context;
  const warning = server.configured && launcherWarning(context, server.configured);
  return {
    launcherWarning: warning,
    caller,
    server,
    client,
    copy,
    otherCopies,
    events,
    unset: [],
    ...checked,
    probe,
    holder,
    now: Date.now(),
  };
}
