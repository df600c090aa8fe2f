import { isUp } from '../../../supervisor/transition.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import { until } from './commands.ts';
import type { Relay } from './relay.ts';
import { BUSY_GRACE_FACTOR } from './server-connection.ts';

/** A client leaves by closing our input, by a signal, or by both in either order. */
export interface ClientExit {
  inputClosed: Promise<void>;
  isSignalled(): boolean;
}

/** Whether the client sent something before it left that has yet to reach the server, or that only we can see through. */
function hasUnfinishedBusiness({ requests, connection, status }: Relay): boolean {
  if (status.state !== 'starting' && !isUp(status)) return false;
  return (
    requests.waiting.size + requests.inState('held').length > 0 ||
    (!connection?.upstream.process && requests.working > 0)
  );
}

/** Lets the server meet the client's leaving as it would without us, and then sees to it that it goes. */
export async function shutDown(relay: Relay, { inputClosed, isSignalled }: ClientExit): Promise<void> {
  const { requests, supervisor, fallback, writer, options } = relay;
  const open = requests.inState('held', 'waiting', 'sent');
  const hasCall = relay.connection?.holdsCancelled || open.some(({ message }) => isRealRequest(message.method));
  const graceMs = options.policy().health.stopGraceMs * (hasCall ? BUSY_GRACE_FACTOR : 1);
  const deadline = options.clock.now() + graceMs;
  relay.state.isLeaving = true;
  relay.serverWriter.flush();
  await until(relay, graceMs, () => isSignalled() || !hasUnfinishedBusiness(relay));

  const { connection } = relay;
  connection?.health.stop();
  connection?.updateStopPolicy();
  // After a signal alone the input stays open, as many a server drops what it is saving when that ends.
  void inputClosed.then(() => connection?.upstream.process?.endInput());
  void connection?.upstream.process?.finish(deadline - options.clock.now());
  supervisor.dispatch({ type: 'stop' });
  await supervisor.settled;
  connection?.close();
  const failure = { happened: 'was stopped, as the client is leaving' };
  for (const request of requests.inState('held', 'waiting', 'sent')) {
    if (!request.acknowledged)
      fallback.refuse(request, failure, request.state === 'sent' || request.resent ? 'interrupted' : 'unsent');
  }
  writer.flush();
}
