import { type JsonObject, valueAt } from '../../core/json.ts';
import { type Message, notification, withSource } from '../../protocol/message.ts';
import { type ListCapability, META } from '../../protocol/methods.ts';
import type { Session } from '../session.ts';
import type { PendingRequest } from './request-table.ts';

const wishesOf = (listen: Message): unknown => valueAt(listen.body, 'params', 'notifications');

export function watchedUris(listen: Message): string[] {
  const uris = valueAt(wishesOf(listen), 'resourceSubscriptions');
  return Array.isArray(uris) ? uris.filter((uri) => typeof uri === 'string') : [];
}

function onListen(listen: Message, method: string, params: JsonObject = {}): Message {
  const template = notification(method, { ...params, _meta: { [META.subscriptionId]: 0 } });
  return withSource(template, ['params', '_meta', META.subscriptionId], listen.id);
}

/** Grants a listen what the server is known to offer. */
export function acknowledgement(listen: Message, session: Session): Message {
  const offered = (capability: string, feature: string): boolean =>
    valueAt(session.greeting, 'capabilities', capability, feature) === true;
  const notifications: JsonObject = {};
  for (const capability of ['tools', 'prompts', 'resources']) {
    const wish = `${capability}ListChanged`;
    if (valueAt(wishesOf(listen), wish) === true && offered(capability, 'listChanged')) notifications[wish] = true;
  }
  const uris = watchedUris(listen);
  if (uris.length > 0 && offered('resources', 'subscribe')) notifications.resourceSubscriptions = uris;
  return onListen(listen, 'notifications/subscriptions/acknowledged', { notifications });
}

export function listChanged(
  capability: ListCapability,
  session: Session,
  listens: readonly PendingRequest[],
): Message[] {
  const method = `notifications/${capability}/list_changed`;
  if (!session.isStateless) return session.offers(capability) ? [notification(method)] : [];
  return listens
    .filter(
      ({ message, acknowledged }) => acknowledged && valueAt(wishesOf(message), `${capability}ListChanged`) === true,
    )
    .map(({ message }) => onListen(message, method));
}

/** Any resource that the client watches may have changed while no server was there to say so. */
export function missedUpdates(session: Session, listens: readonly PendingRequest[]): Message[] {
  const method = 'notifications/resources/updated';
  return [
    ...[...session.subscriptions.keys()].map((uri) => notification(method, { uri })),
    ...listens
      .filter(({ acknowledged }) => acknowledged)
      .flatMap(({ message }) => watchedUris(message).map((uri) => onListen(message, method, { uri }))),
  ];
}

/** The handshake's answer, saying that the lists may change: behind us, a restart can change any of them. */
export function promisingListChanges(greeting: Message): Message {
  return ['tools', 'prompts', 'resources'].reduce((message, capability) => {
    const path = ['result', 'capabilities', capability];
    const lacksIt = valueAt(message.body, ...path) && valueAt(message.body, ...path, 'listChanged') !== true;
    return lacksIt ? withSource(message, [...path, 'listChanged'], 'true') : message;
  }, greeting);
}

export function progress({ progressToken }: PendingRequest, value: number, message: string): Message {
  const template = notification('notifications/progress', { progressToken: 0, progress: value, message });
  return withSource(template, ['params', 'progressToken'], progressToken);
}
