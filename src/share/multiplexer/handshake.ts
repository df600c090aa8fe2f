import { isObject, stringAt, valueAt } from '../../core/json.ts';
import { type Message, withSource } from '../../protocol/message.ts';
import { HANDSHAKE_VERSIONS } from '../../protocol/versions.ts';

const CAPABILITY_OF: Record<string, string> = {
  'roots/list': 'roots',
  'sampling/createMessage': 'sampling',
  'elicitation/create': 'elicitation',
};

/** What a server may do for this client only because the client has said that it can. */
function abilitiesOf(hello: Message | undefined): string[] {
  const capabilities = valueAt(hello?.body, 'params', 'capabilities');
  const extensions = valueAt(capabilities, 'extensions');
  const declared = Object.values(CAPABILITY_OF).filter((name) => valueAt(capabilities, name));
  return [...declared, ...Object.keys(isObject(extensions) ? extensions : {})];
}

export const declares = (hello: Message | undefined, method: string): boolean =>
  abilitiesOf(hello).includes(CAPABILITY_OF[method] ?? '');

/** The one handshake of a process, which its first client makes. Later clients are given the same answer. */
export class Handshake {
  /** It is with the server, unanswered. */
  isPending = false;
  /** The server has had `notifications/initialized`. */
  isFinished = false;
  private done: { hello: Message; greeting: Message } | undefined;

  /** Whether the server takes its client to answer any request at all. */
  get invitesRequests(): boolean {
    return Object.keys(CAPABILITY_OF).some((method) => this.invites(method));
  }

  get isAnswered(): boolean {
    return this.done !== undefined;
  }

  invites(method: string): boolean {
    return declares(this.done?.hello, method);
  }

  answered(hello: Message, greeting: Message): void {
    this.isPending = false;
    if (isObject(greeting.body.result)) this.done = { hello, greeting };
  }

  /** How a client's abilities compare with those that the server was told of. */
  compare(hello: Message): 'same' | 'fewer' | 'more' {
    const [told, own] = [abilitiesOf(this.done?.hello), abilitiesOf(hello)];
    if (own.some((ability) => !told.includes(ability))) return 'more';
    return own.length === told.length ? 'same' : 'fewer';
  }

  /** A client would hang up on a revision that is newer than it knows, so it is given its own. */
  greetingFor(hello: Message): Message | undefined {
    if (!this.done) return undefined;
    const greeting = withSource(this.done.greeting, ['id'], hello.id);
    const wanted = stringAt(hello.body, 'params', 'protocolVersion') ?? '';
    const spoken = stringAt(greeting.body, 'result', 'protocolVersion') ?? '';
    const isOlder = HANDSHAKE_VERSIONS.includes(wanted) && wanted < spoken;
    return isOlder ? withSource(greeting, ['result', 'protocolVersion'], JSON.stringify(wanted)) : greeting;
  }
}
