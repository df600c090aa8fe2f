import type { Clock } from '../../core/clock.ts';
import { isObject, stringAt, valueAt } from '../../core/json.ts';
import { type Message, notification } from '../../protocol/message.ts';
import type { Session } from '../session.ts';
import type { ServerConnection } from './server-connection.ts';

/** A server that leaves the log level or a subscription unanswered does not hold up the client for longer. */
const SETTINGS_WAIT_MS = 1000;

export interface ReplayResult {
  /** The server's error, if it turned down the handshake. */
  refusal?: string;
  /** How this server differs from the one that the client met, which the protocol has no way to tell the client. */
  differences: string[];
  /** The server's greeting, and the request that it answers. */
  opening?: { request: Message; response: Message };
}

function differences(session: Session, greeting: unknown): string[] {
  const version = stringAt(greeting, 'protocolVersion');
  const offered = valueAt(session.greeting, 'capabilities');
  const lost = Object.keys(isObject(offered) && !session.improvised ? offered : {}).filter(
    (capability) => valueAt(greeting, 'capabilities', capability) === undefined,
  );
  return [
    ...(version === session.protocolVersion
      ? []
      : [`speaks ${version} where the client expects ${session.protocolVersion}`]),
    ...(session.improvised || stringAt(greeting, 'instructions') === stringAt(session.greeting, 'instructions')
      ? []
      : ['has other instructions than the client was given']),
    ...lost.map((capability) => `no longer offers ${capability}`),
  ];
}

/** Brings a new server to where the client left the last one. `greeting` is its answer to a handshake already sent. */
export async function replay(
  session: Session,
  connection: ServerConnection,
  clock: Clock,
  greeting?: Promise<Message>,
): Promise<ReplayResult> {
  if (!session.handshake) {
    const request = session.healthCheck();
    const response = await connection.ask(request);
    return {
      differences: [],
      ...(session.isStateless && isObject(response.body.result) && { opening: { request, response } }),
    };
  }
  const response = await (greeting ?? connection.ask(session.handshake));
  const { body } = response;
  if (!isObject(body.result))
    return { refusal: stringAt(body, 'error', 'message') ?? 'no reason given', differences: [] };

  connection.initialized = true;
  connection.upstream.send([session.initialized ?? notification('notifications/initialized')]);
  const settings = [session.logLevel ?? [], ...session.subscriptions.values()].flat();
  await new Promise<void>((resolve) => {
    const cancel = clock.after(SETTINGS_WAIT_MS, resolve);
    void Promise.all(settings.map((setting) => connection.ask(setting)))
      .then(cancel)
      .then(resolve);
  });
  return { differences: differences(session, body.result), opening: { request: session.handshake, response } };
}
