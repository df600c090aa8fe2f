import { isUp } from '../../../supervisor/transition.ts';
import { UserError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { LIST_KINDS, type ListCapability, TOOLS_LIST } from '../../protocol/methods.ts';
import { itemsOf } from '../lists/listing.ts';
import { watchedUris } from './notifications.ts';
import type { Relay } from './relay.ts';
import type { PendingRequest } from './request-table.ts';

// What is done to a relay from outside the conversation: by its owner, or through the control socket.

const POLL_MS = 10;
const OFF_POLL_MS = 250;
/** How long whoever looks waits for the check, and how often their looks lead to one: a dashboard looks all day. */
const LOOK_WAIT_MS = 800;
const LOOK_EVERY_MS = { local: 2000, contained: 2000, remote: 30_000 };
const START_WAIT_MS = 25_000;

/** A supervised server, whether a relay's or a host's. */
export type Checked = Pick<Relay, 'connection' | 'status' | 'supervisor'> & {
  options: Pick<Relay['options'], 'clock'>;
};

export async function until({ options: { clock } }: Checked, limitMs: number, isDone: () => boolean): Promise<void> {
  const deadline = clock.now() + limitMs;
  while (!isDone() && clock.now() < deadline) await new Promise<void>((resolve) => clock.after(POLL_MS, resolve));
}

export const started = (relay: Relay): Promise<void> =>
  until(relay, START_WAIT_MS, () => relay.status.state !== 'starting');

/** Resolves to whether it was restarted, once that has worked or failed. */
export async function restart(relay: Relay, force: boolean): Promise<boolean> {
  const { state } = relay.status;
  const isSound = state === 'connected' || state === 'idle' || state === 'starting';
  if (state === 'stopped' || (isSound && !force)) return false;
  if (relay.options.tools.off) throw new UserError(relay.options.tools.off);
  relay.supervisor.dispatch({ type: 'restart' });
  relay.recovery.abandon({ happened: 'was restarted on request' });
  // A server that no client has greeted has nothing to answer.
  if (relay.session.established) await started(relay);
  else await relay.supervisor.settled;
  return true;
}

/** Someone is looking at a relay. */
export async function checkOnDemand(relay: Relay): Promise<void> {
  if (!relay.state.clientIsBehind) await checkForLook(relay, () => relay.requests.working > 0);
}

/** Checks the server, so that its state is true. Only an idle one close by must answer at once. */
export async function checkForLook(relay: Checked, isWorking: () => boolean): Promise<void> {
  const { connection, options, supervisor } = relay;
  if (!connection?.isOpen || !isUp(relay.status)) return;
  const now = options.clock.now();
  if (now - connection.lookedAt >= LOOK_EVERY_MS[connection.location]) {
    connection.health.check();
    if (connection.health.hasOpenCheck) connection.lookedAt = now;
  }
  const isSilent = (): boolean =>
    relay.connection === connection && relay.status.state === 'connected' && connection.health.hasOpenCheck;
  await until(relay, connection.lookedAt + LOOK_WAIT_MS - now, () => !isSilent());
  if (!isSilent()) return;
  const isIdleNearby = connection.location !== 'remote' && !isWorking() && !connection.working;
  const isOverdue = isIdleNearby || (await connection.upstream.process?.sample())?.suspended;
  if (isOverdue && isSilent()) supervisor.dispatch({ type: 'slow' });
}

export async function listOf(relay: Relay, capability: ListCapability): Promise<JsonObject[]> {
  if (relay.options.tools.off) throw new UserError(relay.options.tools.off);
  relay.supervisor.dispatch({ type: 'demand' });
  await started(relay);
  const { connection, status, lists, options } = relay;
  if (!connection || !isUp(status))
    throw new UserError(`The server "${options.name}" ${relay.fallback.absence().happened}.`);
  const kind = LIST_KINDS.find(({ key }) => key === capability) ?? TOOLS_LIST;
  let answer: Awaited<ReturnType<typeof lists.fetch>> | undefined;
  void lists.fetch(kind, connection).then((fetched) => {
    answer = fetched;
  });
  await until(relay, START_WAIT_MS, () => answer !== undefined || relay.connection !== connection);
  if (!answer?.whole) throw new UserError(`The server "${options.name}" gave no valid answer to ${kind.method}.`);
  return itemsOf(answer.whole, kind);
}

/** Stops a server that has been unused for the policy's time, unless the client is waiting to hear from it. */
export function stopWhenUnused(relay: Relay): void {
  const { options, requests, session, state, recovery, supervisor } = relay;
  const { idleStopMs } = options.policy().health;
  if (idleStopMs === 0 || relay.status.state === 'stopped') return;
  const isAwaited = ({ acknowledged, message }: PendingRequest): boolean =>
    !acknowledged || watchedUris(message).length > 0;
  const isNeeded = session.subscriptions.size > 0 || requests.inState('held', 'waiting', 'sent').some(isAwaited);
  const leftMs = state.usedAt + idleStopMs - options.clock.now();
  if (leftMs <= 0 && !isNeeded && relay.status.state === 'connected') {
    relay.journal.note('idle', 'Stopped for being unused.');
    supervisor.dispatch({ type: 'rest' });
    recovery.abandon({ happened: 'was stopped for being unused' });
  }
  options.clock.after(leftMs > 0 ? leftMs : idleStopMs, () => stopWhenUnused(relay));
}

/** Stops a server that the user has switched off, as soon as it has answered the calls that it holds. */
function stopWhenOff(relay: Relay): void {
  const { options, requests, recovery, supervisor, status } = relay;
  const reason = options.tools.off;
  if (reason === undefined || status.state === 'idle' || status.state === 'stopped') return;
  if (status.state === 'starting' || requests.working > 0) {
    options.clock.after(OFF_POLL_MS, () => stopWhenOff(relay));
    return;
  }
  relay.journal.note('idle', `Stopped: ${reason}`);
  supervisor.dispatch({ type: 'rest' });
  recovery.abandon({ happened: 'was switched off' });
}

/** The config or the user has changed what the client may get. */
export function limitsChanged(relay: Relay): void {
  const [wasOff, isOff] = [relay.state.isOff, relay.options.tools.off !== undefined];
  relay.state.isOff = isOff;
  const capabilities: ListCapability[] = isOff === wasOff ? ['tools'] : ['tools', 'prompts', 'resources'];
  for (const capability of capabilities) relay.announce(capability);
  if (!wasOff) stopWhenOff(relay);
}
