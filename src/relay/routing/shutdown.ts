import { isUp } from '../../../supervisor/transition.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import { until } from './commands.ts';
import type { Relay } from './relay.ts';
import { BUSY_GRACE_FACTOR } from './server-connection.ts';

/** A client leaves by closing our input, by a signal, or by both in either order. */
export interface Departure {
  inputClosed: Promise<void>;
  isSignalled(): boolean;
}

/** Whether the client sent something before it left that has yet to reach the server, or that only we can see through. */
function hasUnfinishedBusiness({ traffic, link, status }: Relay): boolean {
  if (status.state !== 'starting' && !isUp(status)) return false;
  return traffic.waiting.size + traffic.inPlace('held').length > 0 || (!link?.upstream.process && traffic.working > 0);
}

/** Lets the server meet the client's leaving as it would without us, and then sees to it that it goes. */
export async function shutDown(relay: Relay, { inputClosed, isSignalled }: Departure): Promise<void> {
  const { traffic, supervisor, deputy, desk, options } = relay;
  const open = traffic.inPlace('held', 'waiting', 'sent');
  const hasCall = relay.link?.holdsCancelled || open.some(({ message }) => isRealRequest(message.method));
  const graceMs = options.policy().health.stopGraceMs * (hasCall ? BUSY_GRACE_FACTOR : 1);
  const deadline = options.clock.now() + graceMs;
  relay.isLeaving = true;
  relay.flush();
  await until(relay, graceMs, () => isSignalled() || !hasUnfinishedBusiness(relay));

  const { link } = relay;
  link?.health.stop();
  link?.updateStopPolicy();
  // After a signal alone the input stays open, as many a server drops what it is saving when that ends.
  void inputClosed.then(() => link?.upstream.process?.endInput());
  void link?.upstream.process?.finish(deadline - options.clock.now());
  supervisor.dispatch({ type: 'stop' });
  await supervisor.settled;
  link?.close();
  const loss = { happened: 'was stopped, as the client is leaving' };
  for (const entry of traffic.inPlace('held', 'waiting', 'sent')) {
    if (!entry.acknowledged)
      deputy.refuse(entry, loss, entry.place === 'sent' || entry.resent ? 'interrupted' : 'unsent');
  }
  desk.flush();
}
