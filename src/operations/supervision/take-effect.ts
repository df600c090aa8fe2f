import type { ClientsReading } from '../../clients/discover.ts';
import { askRelay } from '../../control/client.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import { messageOf } from '../../core/errors.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { count } from '../../core/text.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { reconnectStep } from '../advice.ts';
import { restartServer } from './restart.ts';
import { AT_NEXT_START, type CopyEffect, type CopyVerdict, restartWhenFree } from './restart-when-free.ts';

export type { CopyEffect };

export interface Effects {
  /** What the server starts has changed, wherever this says so. */
  relaunches?(server: KnownServer): boolean;
  /** Whether its entry has left its client's file, or is back. Undefined is neither. */
  isRemoved?(server: KnownServer): boolean | undefined;
  /** It has been switched on or off. */
  enabled?: boolean;
  /** The options that were set. */
  options?: readonly string[];
  /** Restarts a copy even while it holds a call. */
  force?: boolean;
}

interface ChangedServer {
  name: string;
  running: readonly KnownServer[];
  reading: ClientsReading;
  redactor: Redactor;
}

/** What a relay reads only as it starts, or as it starts its server. */
const AT_CONNECT = ['lazy', 'supervise', 'timeouts'];
const AT_START = ['restart', 'health', 'stopDetached'];

function updatedMessage({ options = [] }: Effects): string {
  const later = (fields: string[], when: string): string[] => {
    const set = options.filter((option) => fields.includes(option));
    return set.length > 0 ? [`For ${set.join(', ')}, that is complete only when ${when}.`] : [];
  };
  const delays = [...later(AT_CONNECT, 'its client next connects'), ...later(AT_START, 'the server next starts')];
  return ['It has the change.', ...delays].join(' ');
}

async function tellRelay(
  context: Context,
  server: KnownServer,
  relay: RelayStatus,
  effects: Effects,
): Promise<CopyVerdict> {
  const { name } = server;
  const removed = effects.isRemoved?.(server);
  const relaunches = effects.relaunches?.(server);
  // Asked for an unforced restart, an idle relay reads its entry again and starts nothing.
  const reread =
    relaunches && relay.state === 'idle'
      ? await askRelay(context, relay.relay, 'restart', { force: false })
      : undefined;
  const { off } = await askRelay(context, relay.relay, 'reload', { removed });
  const status = await askRelay(context, relay.relay, 'status', {});
  const { callsInFlight } = status;
  const calls = count(callsInFlight, 'call');
  if (off) {
    const message = callsInFlight > 0 ? `It takes no more calls, and stops after the ${calls} in hand.` : 'Stopped.';
    return { outcome: 'stopped', message };
  }
  if (off === undefined && (removed || effects.enabled === false))
    return { outcome: 'pending', message: `An older relay runs it. ${reconnectStep(server.descriptor, name)}` };
  if (!relaunches) return { outcome: 'updated', message: updatedMessage(effects) };
  if (reread?.status.state === 'idle')
    return reread.unapplied ? { outcome: 'pending', message: reread.unapplied } : AT_NEXT_START;
  if (callsInFlight > 0 && !effects.force) {
    const deferred = await restartWhenFree(context, status, { reason: 'because its entry changed' });
    if (deferred) return deferred;
  }
  const [result] = (await restartServer(context, { name, relay: relay.relay }, { force: true })).servers;
  const { outcome, message = '' } = result ?? {};
  return { outcome: outcome === 'restarted' ? 'restarted' : 'failed', message };
}

/** Has the relays of a server that has just been changed follow, and says how the other clients get the change. */
export async function takeEffect(
  context: Context,
  { name, running, reading, redactor }: ChangedServer,
  { files }: Plan,
  effects: Effects,
): Promise<CopyEffect[]> {
  const ofRelays = running.flatMap((server) =>
    server.relays.map(async (relay): Promise<CopyEffect> => {
      const verdict = await tellRelay(context, server, relay, effects).catch(
        (error: unknown): CopyVerdict => ({ outcome: 'failed', message: messageOf(error) }),
      );
      return { name, client: relay.client ?? server.client, project: relay.project, ...verdict };
    }),
  );
  const live = running.filter(({ relays }) => relays.length > 0);
  const pending = reading.clients.flatMap((client): CopyEffect[] => {
    const own = files.filter((file) => file.client === client.id);
    const isFollowed = (file: string): boolean => live.some(({ configured }) => configured?.file === file);
    if (own.every(({ file }) => isFollowed(file))) return [];
    const isNews = own.some(({ entries }) => entries.some(({ verb }) => verb !== 'update'));
    const goes =
      own.every(({ entries }) => entries.every(({ verb }) => verb === 'remove')) || effects.enabled === false;
    const when = goes
      ? 'A client that is open may still run it.'
      : 'It takes the change when its client next starts it.';
    const step = (isNews && client.reload) || (goes ? `Restart ${client.name}.` : reconnectStep(client, name));
    const message = `${when} ${step}`;
    return [{ name, client: client.id, project: null, outcome: 'pending', message }];
  });
  return redactor.data([...(await Promise.all(ofRelays)), ...pending]);
}
