import { isObject, type JsonObject, mapValues, stringAt, valueAt } from '../core/json.ts';
import { type Message, NO_ID, request } from '../protocol/message.ts';
import { isOpening, LIST_KINDS, META, statelessMeta, TOOLS_LIST } from '../protocol/methods.ts';

export interface Profile {
  isStateless: boolean;
  protocolVersion: unknown;
  capabilities: unknown;
  name: string | undefined;
}

/** JSON may nest deeper than it can be written again. Such a value is left out of what we compose. */
function writable(value: unknown): unknown {
  try {
    JSON.stringify(value);
    return value;
  } catch {
    return {};
  }
}

/** What the client has set up with the server, which each new process must be told again. */
export class Session {
  /** The client's own `initialize`, once it has been answered. */
  handshake: Message | undefined;
  initialized: Message | undefined;
  /** The result that opened the connection, in either era. */
  greeting: JsonObject | undefined;
  /** We made the greeting up, for a server that could not give one. */
  improvised = false;
  /** The client has had an answer, and takes the server to be there. */
  established = false;
  logLevel: Message | undefined;
  readonly subscriptions = new Map<string, Message>();
  clientName: string | undefined;
  private latestStateless: Message | undefined;

  get isStateless(): boolean {
    return !this.handshake && this.latestStateless !== undefined;
  }

  get protocolVersion(): string | undefined {
    return this.handshake ? stringAt(this.greeting, 'protocolVersion') : stringAt(this.meta, META.protocolVersion);
  }

  private get meta(): JsonObject | undefined {
    const meta = this.handshake ? undefined : this.latestStateless && statelessMeta(this.latestStateless);
    return meta && mapValues(meta, (value) => writable(value));
  }

  offers(capability: string): boolean {
    return isObject(valueAt(this.greeting, 'capabilities', capability));
  }

  asked(message: Message): void {
    if (message.method === 'initialize') this.clientName = stringAt(message.body, 'params', 'clientInfo', 'name');
    if (this.handshake || valueAt(message.body, 'params', '_meta', META.protocolVersion) === undefined) return;
    this.latestStateless = message;
    this.clientName ??= stringAt(message.body, 'params', '_meta', META.clientInfo, 'name');
  }

  answered(message: Message, response: Message): void {
    const { method, body } = message;
    const { result } = response.body;
    if (!isOpening(method)) this.established = true;
    if (method === 'tools/call' || !isObject(result)) return;
    if (method === 'initialize') this.handshake = message;
    if (method === 'initialize' || (method === 'server/discover' && !this.handshake)) {
      this.greeting = result;
      this.established = true;
    }
    if (method === 'logging/setLevel') this.logLevel = message;
    if (method === 'resources/subscribe') this.subscriptions.set(stringAt(body, 'params', 'uri') ?? '', message);
    if (method === 'resources/unsubscribe') this.subscriptions.delete(stringAt(body, 'params', 'uri') ?? '');
  }

  /** A request of our own, as this client would send it. It has yet to be given an id. */
  compose(method: string, params?: JsonObject): Message {
    const { meta } = this;
    return request(NO_ID, method, meta ? { ...params, _meta: meta } : params);
  }

  /** The cheapest request of this era. The other era's could lock a server into that one. */
  healthCheck(): Message {
    return this.compose(this.isStateless ? 'server/discover' : 'ping');
  }

  /** For a server that ignores the usual check or dies of it: a list that it has said it offers. */
  listCheck(): Message | undefined {
    const kind = this.improvised ? TOOLS_LIST : LIST_KINDS.find(({ capability }) => this.offers(capability));
    return kind && this.compose(kind.method);
  }

  /** All that the client has said of itself that can change the answer to this request. */
  profile(message: Message): Profile {
    const meta = statelessMeta(message);
    const hello = valueAt((message.method === 'initialize' ? message : this.handshake)?.body, 'params');
    const said = (key: keyof typeof META, inHello: string): unknown =>
      writable(meta ? meta[META[key]] : valueAt(hello, inHello));
    return {
      isStateless: meta !== undefined,
      protocolVersion: said('protocolVersion', 'protocolVersion'),
      capabilities: said('clientCapabilities', 'capabilities'),
      name: stringAt(said('clientInfo', 'clientInfo'), 'name'),
    };
  }
}
