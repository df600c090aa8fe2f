import { UserError } from '../../core/errors.ts';
import { isObject, type JsonObject, stringAt } from '../../core/json.ts';
import { idAt, type Message, notification, type RequestId, withSource } from '../../protocol/message.ts';
import type { ClientPort } from '../ports.ts';
import type { Relay } from './relay.ts';

/** Integers that fit 32 bits, as some servers take no other kind, and above those of our health checks. */
const FIRST_ID = 2_100_000_000;
/** A cancelled call may still be answered, so this many are remembered. */
const MAX_CANCELLED = 100;

interface SideCall {
  answered(response: Message): void;
  progress(message: string): void;
}

const IGNORED: SideCall = { answered: () => {}, progress: () => {} };

/**
 * Tool calls that the manager makes on the client's own copy of a server. They enter the relay as the client's do, so
 * the same limits hold, and their answers are taken out here before the client would see them.
 */
export class SideCalls implements ClientPort {
  private readonly calls = new Map<RequestId, SideCall>();
  private readonly cancelled: RequestId[] = [];
  private nextId = FIRST_ID;

  constructor(private readonly client: ClientPort) {}

  send(messages: readonly Message[]): void {
    const theirs = this.calls.size === 0 ? messages : messages.filter((message) => !this.take(message));
    if (theirs.length > 0) this.client.send(theirs);
  }

  setReading(reading: boolean): void {
    this.client.setReading(reading);
  }

  log(chunk: Buffer): void {
    this.client.log(chunk);
  }

  async call(
    relay: Relay,
    params: JsonObject,
    progress: SideCall['progress'],
    signal: AbortSignal,
  ): Promise<JsonObject> {
    if (!relay.session.established) throw new UserError('Its client has not finished connecting to it.');
    while (relay.requests.find(String(this.nextId))) this.nextId++;
    const id = String(this.nextId++);
    const template = withSource(relay.session.compose('tools/call', { ...params, _meta: {} }), ['id'], id);
    const { body } = await new Promise<Message>((answered, reject) => {
      this.calls.set(id, { answered, progress });
      signal.addEventListener('abort', () => {
        this.cancel(relay, id);
        reject(signal.reason);
      });
      relay.fromClient([withSource(template, ['params', '_meta', 'progressToken'], id)]);
    });
    if (isObject(body.result)) return body.result;
    throw new UserError(stringAt(body, 'error', 'message') ?? 'The server gave no result.');
  }

  private cancel(relay: Relay, id: RequestId): void {
    if (!this.calls.has(id)) return;
    this.calls.set(id, IGNORED);
    if (this.cancelled.push(id) > MAX_CANCELLED) this.calls.delete(this.cancelled.shift() ?? '');
    relay.fromClient([notification('notifications/cancelled', { requestId: Number(id) })]);
  }

  private take(message: Message): boolean {
    const isProgress = message.method === 'notifications/progress';
    if (!isProgress && message.kind !== 'response') return false;
    // Some servers echo a number as a string.
    const id = (isProgress ? idAt(message, 'params', 'progressToken') : message.id).replaceAll('"', '');
    const call = this.calls.get(id);
    if (isProgress) call?.progress(stringAt(message.body, 'params', 'message') ?? 'Working');
    else if (this.calls.delete(id)) call?.answered(message);
    return call !== undefined;
  }
}
