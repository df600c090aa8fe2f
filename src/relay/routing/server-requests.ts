import { MAX_QUEUED_REQUESTS } from '../../core/limits.ts';
import { idAt, type Message, NO_ID, notification, type RequestId, withSource } from '../../protocol/message.ts';

const CANCELLED_ID = ['params', 'requestId'];

/**
 * The server's open requests to the client. A new process counts its ids from the start again, which the client must
 * not see, so once one process has used ids, those of later ones are replaced.
 */
export class ServerRequests {
  /** By the id that the client knows, oldest first. */
  private readonly open = new Map<RequestId, { serverId: RequestId; askedAt: number }>();
  /** The present process has asked for the client's roots. */
  askedForRoots = false;
  private count = 0;
  private renaming = false;

  /** When the latest open one was made. */
  get lastAskedAt(): number | undefined {
    return [...this.open.values()].at(-1)?.askedAt;
  }

  toClient(request: Message, now: number): Message {
    this.count++;
    this.askedForRoots ||= request.method === 'roots/list';
    const id = this.renaming ? `"mcp-manager-${this.count}"` : request.id;
    this.open.set(id, { serverId: request.id, askedAt: now });
    // A client may ignore them for ever.
    if (this.open.size > MAX_QUEUED_REQUESTS) this.open.delete(this.open.keys().next().value ?? NO_ID);
    return this.renaming ? withSource(request, ['id'], id) : request;
  }

  /** Undefined for a late answer to a process that is gone. */
  toServer(response: Message): Message | undefined {
    const id = this.open.get(response.id)?.serverId;
    this.open.delete(response.id);
    if (id === undefined) return this.renaming && response.id !== NO_ID ? undefined : response;
    return id === response.id ? response : withSource(response, ['id'], id);
  }

  /** The server's cancellation of one of its requests, as the client must see it. */
  withdrawn(cancellation: Message): Message {
    const serverId = idAt(cancellation, ...CANCELLED_ID);
    const [id] = [...this.open].find(([, asked]) => asked.serverId === serverId) ?? [serverId];
    this.open.delete(id);
    return id === serverId ? cancellation : withSource(cancellation, CANCELLED_ID, id);
  }

  /** The process is gone: the cancellations that tell the client to stop working for it. */
  abandon(): Message[] {
    const template = notification('notifications/cancelled', {
      requestId: 0,
      reason: 'The server that asked is gone.',
    });
    const cancellations = [...this.open.keys()].map((id) => withSource(template, CANCELLED_ID, id));
    this.open.clear();
    this.askedForRoots = false;
    this.renaming = this.count > 0;
    return cancellations;
  }
}
