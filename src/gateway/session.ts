import { stringAt } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import { errorResponse, idAt, LIMIT_EXCEEDED, type Message, NO_ID, type RequestId } from '../protocol/message.ts';
import { isRealRequest } from '../protocol/methods.ts';
import { HANDSHAKE_VERSIONS } from '../protocol/versions.ts';
import { Channel } from './channel.ts';
import { invalidRequest } from './errors.ts';
import { EventStream } from './event-stream.ts';
import type { HttpAnswer } from './http.ts';
import type { HttpCaller, Post } from './incoming.ts';
import { PostResponse } from './reply.ts';

const STREAM_AFTER_MS = 1000;
const BACKLOG_LIMIT_BYTES = 4 * MIB;
const MAX_RESUMABLE = 32;
/** Older clients take an event without data for a broken message. */
const FIRST_VERSION_WITH_PRIMING = '2025-11-25';

const tokenOf = (request: Message): RequestId => idAt(request, 'params', '_meta', 'progressToken');
const belongsToNoCall = ({ method }: Message): boolean => /\/list_changed$|\/resources\/updated$/.test(method);

/** A session of the era with a handshake. It has a relay to itself, so every message passes unchanged. */
export class GatewaySession extends Channel {
  private version = '';
  private standing: EventStream | undefined;
  private readonly byProgressToken = new Map<RequestId, PostResponse>();
  /** The latest replies that were streamed, by the name in their event ids. */
  private readonly resumable = new Map<string, PostResponse>();
  private replyCount = 0;
  /** What the server said while the client had no stream open. */
  private readonly backlog = new Set<Message>();
  private backlogBytes = 0;

  override get isInUse(): boolean {
    return this.standing !== undefined || super.isInUse;
  }

  get isOpen(): boolean {
    return this.closedFor === undefined;
  }

  checkVersion(version: string | null): void {
    if (version === null || version === this.version || HANDSHAKE_VERSIONS.includes(version)) return;
    throw invalidRequest(`This session speaks MCP-Protocol-Version ${this.version}.`);
  }

  async post(post: Post): Promise<HttpAnswer> {
    const requests = post.messages.filter(({ kind }) => kind === 'request');
    const reply = requests.length > 0 ? this.open(post, requests) : undefined;
    for (const message of post.messages) {
      if (message.method === 'notifications/cancelled') this.settle(idAt(message, 'params', 'requestId'));
    }
    this.touch();
    this.relay.send(post.messages);
    return reply?.response ?? { status: 202 };
  }

  /** The stream for what belongs to no request. A new one replaces the old, whose client may be gone unnoticed. */
  listen({ response }: HttpCaller): HttpAnswer {
    this.standing?.close();
    const stream = new EventStream(this.relay, response, () => {
      this.standing = undefined;
      this.touch();
    });
    this.standing = stream;
    this.flushBacklog(stream);
    return stream.answer;
  }

  resume(caller: HttpCaller, lastEventId: string): HttpAnswer {
    const [name = '', seen] = lastEventId.split('-');
    const reply = this.resumable.get(name);
    // By the rules of server-sent events, 204 stops the client's attempts.
    return reply?.resume(caller, Number(seen)) ?? { status: 204 };
  }

  override close(reason: string): void {
    super.close(reason);
    this.standing?.close();
  }

  protected receive(message: Message): void {
    if (message.kind === 'response') {
      this.settle(message.id, message);
      return;
    }
    const token = message.method === 'notifications/progress' ? idAt(message, 'params', 'progressToken') : NO_ID;
    const outlet = this.byProgressToken.get(token) ?? this.outletFor(message);
    if (outlet) outlet.send(message);
    else this.hold(message);
  }

  private open(post: Post, requests: readonly Message[]): PostResponse {
    this.checkRoomFor(requests.length);
    if (new Set(requests.map(({ id }) => id)).size < requests.length || requests.some(({ id }) => this.calls.has(id))) {
      throw invalidRequest('A request with this id is still open in this session.');
    }
    const name = String(++this.replyCount);
    const primed = this.version >= FIRST_VERSION_WITH_PRIMING;
    const reply: PostResponse = new PostResponse(this.relay, post, requests.length, {
      // The headers of the handshake's answer say whether there is a session, so they wait for it.
      streamAfterMs: this.version ? STREAM_AFTER_MS : Number.POSITIVE_INFINITY,
      resumable: { name, primed, opened: () => this.keepForResuming(name, reply) },
      lost: () => (this.version ? this.touch() : this.close('The client left.')),
    });
    for (const request of requests) {
      this.calls.set(request.id, { request, reply });
      if (tokenOf(request) !== NO_ID) this.byProgressToken.set(tokenOf(request), reply);
    }
    if (reply.carriesEvents) this.flushBacklog(reply);
    return reply;
  }

  private keepForResuming(name: string, reply: PostResponse): void {
    this.resumable.set(name, reply);
    const [oldest = ''] = this.resumable.keys();
    if (this.resumable.size > MAX_RESUMABLE) this.resumable.delete(oldest);
  }

  private settle(id: RequestId, answer?: Message): void {
    const call = this.calls.get(id);
    if (!call) return;
    this.calls.delete(id);
    this.byProgressToken.delete(tokenOf(call.request));
    call.reply.settle(answer);
    this.touch();
    if (this.version) return;
    this.version = stringAt(answer?.body, 'result', 'protocolVersion') ?? '';
    if (!this.version) this.close('The handshake failed.');
  }

  /** Stdio does not say which call a log line or a question is for. On a call's stream it comes before the answer. */
  private outletFor(message: Message): PostResponse | EventStream | undefined {
    if (!this.version) return undefined;
    if (this.standing && belongsToNoCall(message)) return this.standing;
    let fallback: PostResponse | undefined;
    for (const { request, reply } of this.calls.values()) {
      if (!reply.carriesEvents) continue;
      if (isRealRequest(request.method)) return reply;
      fallback = reply;
    }
    return this.standing ?? fallback;
  }

  private hold(message: Message): void {
    this.backlog.add(message);
    this.backlogBytes += message.bytes.length;
    for (const oldest of this.backlog) {
      if (this.backlogBytes <= BACKLOG_LIMIT_BYTES) break;
      this.backlog.delete(oldest);
      this.backlogBytes -= oldest.bytes.length;
      if (oldest.kind !== 'request') continue;
      this.relay.send([errorResponse(oldest.id, LIMIT_EXCEEDED, 'The client has no stream open.')]);
    }
  }

  private flushBacklog(outlet: PostResponse | EventStream): void {
    for (const message of this.backlog) outlet.send(message);
    this.backlog.clear();
    this.backlogBytes = 0;
  }
}
