import { type JsonPath, valueAt } from '../core/json.ts';
import {
  idAt,
  type Message,
  NO_ID,
  notification,
  otherSpelling,
  type RequestId,
  withSource,
} from '../protocol/message.ts';
import { META } from '../protocol/methods.ts';

export const REQUESTED_PROGRESS = ['params', '_meta', 'progressToken'];
export const REPORTED_PROGRESS = ['params', 'progressToken'];
export const CANCELLED_REQUEST = ['params', 'requestId'];
const LOG_LEVEL = ['params', '_meta', 'io.modelcontextprotocol/logLevel'];
const NOTIFIED_SUBSCRIPTION = ['params', '_meta', META.subscriptionId];
const ENDED_SUBSCRIPTION = ['result', '_meta', META.subscriptionId];

/** A message of the server's, with the ids that one caller knows. */
export interface Routed<Call> {
  call: Call;
  message: Message;
  /** The call is over. */
  isLast: boolean;
}

function replacing(message: Message, path: JsonPath, id: RequestId): Message {
  return idAt(message, ...path) === NO_ID ? message : withSource(message, path, id);
}

/** Keeps apart the requests of several callers on one process. Each gets a new id, which is also its progress token. */
export class CallRouter<Call extends { request: Message }> {
  private lastId = 0;

  /** `calls` are the open ones, by the id that the server sees. */
  constructor(readonly calls: Map<RequestId, Call> = new Map()) {}

  newId(): RequestId {
    return String(++this.lastId);
  }

  /** Returns the request as the server is to see it. */
  open(id: RequestId, call: Call): Message {
    this.calls.set(id, call);
    return replacing(withSource(call.request, ['id'], id), REQUESTED_PROGRESS, id);
  }

  /** Returns what tells the server, unless the call is over. `cancellation` is the caller's own, if it sent one. */
  cancel(id: RequestId, cancellation = notification('notifications/cancelled', { requestId: 0 })): Message | undefined {
    return this.calls.delete(id) ? withSource(cancellation, CANCELLED_REQUEST, id) : undefined;
  }

  /** Undefined for a response or a notification that belongs to no open call. */
  route(message: Message): Routed<Call> | undefined {
    if (message.kind === 'response') {
      const call = this.take(message.id);
      if (!call) return undefined;
      const { id } = call.request;
      return { call, message: replacing(withSource(message, ['id'], id), ENDED_SUBSCRIPTION, id), isLast: true };
    }
    if (message.method === 'notifications/progress') {
      const call = this.find(idAt(message, ...REPORTED_PROGRESS));
      const token = call ? idAt(call.request, ...REQUESTED_PROGRESS) : NO_ID;
      if (!call || token === NO_ID) return undefined;
      return { call, message: withSource(message, REPORTED_PROGRESS, token), isLast: false };
    }
    if (message.method === 'notifications/cancelled') return this.endedListen(message);
    if (isOnListen(message)) {
      const call = this.find(idAt(message, ...NOTIFIED_SUBSCRIPTION));
      return call && { call, message: withSource(message, NOTIFIED_SUBSCRIPTION, call.request.id), isLast: false };
    }
    if (message.method !== 'notifications/message') return undefined;
    // On stdio nothing says whose log line it is. It is passed on only where it can be no one else's.
    const [call, another] = [...this.calls.values()].filter(({ request }) => valueAt(request.body, ...LOG_LEVEL));
    return call && !another ? { call, message, isLast: false } : undefined;
  }

  /** Some servers echo a number as a string. */
  private find(id: RequestId): Call | undefined {
    return this.calls.get(id) ?? this.calls.get(otherSpelling(id));
  }

  private take(id: RequestId): Call | undefined {
    const call = this.find(id);
    if (!this.calls.delete(id)) this.calls.delete(otherSpelling(id));
    return call;
  }

  private endedListen(cancellation: Message): Routed<Call> | undefined {
    const named = idAt(cancellation, ...CANCELLED_REQUEST);
    const call = this.find(named);
    if (call?.request.method !== 'subscriptions/listen') return undefined;
    this.take(named);
    const { id } = call.request;
    const message = replacing(withSource(cancellation, CANCELLED_REQUEST, id), NOTIFIED_SUBSCRIPTION, id);
    return { call, message, isLast: true };
  }
}

export const isOnListen = (message: Message): boolean => idAt(message, ...NOTIFIED_SUBSCRIPTION) !== NO_ID;
