import { type JsonPath, stringAt, valueAt } from '../core/json.ts';
import {
  errorResponse,
  idAt,
  METHOD_NOT_FOUND,
  type Message,
  request as makeRequest,
  NO_ID,
  notification,
  type RequestId,
  SERVER_UNAVAILABLE,
  withSource,
} from '../protocol/message.ts';
import { META, statelessMeta } from '../protocol/methods.ts';
import { isStatelessError } from '../protocol/stateless-http.ts';
import { Channel } from './channel.ts';
import { GatewayError, NotDiscovered, ServerDown } from './errors.ts';
import type { HttpAnswer } from './http.ts';
import type { Post } from './incoming.ts';
import { PostResponse } from './reply.ts';
import { ParamHeaders, statusOf } from './stateless-rules.ts';

/** Long, since a stream can no longer give an error its HTTP status. */
const STREAM_AFTER_MS = 15_000;
/** Some servers of the older era never answer `server/discover`. Clients wait a minute, and need time to fall back. */
const DISCOVER_WAIT_MS = 20_000;
const DISCOVER_ID = '"gateway-discover"';

const PROGRESS_TOKEN = ['params', '_meta', 'progressToken'];
const LOG_LEVEL = ['params', '_meta', 'io.modelcontextprotocol/logLevel'];
const NOTIFIED_SUBSCRIPTION = ['params', '_meta', META.subscriptionId];
const ENDED_SUBSCRIPTION = ['result', '_meta', META.subscriptionId];

/** These name a request or a session, which a sender without a session cannot do. Hanging up is how it cancels. */
const SESSION_NOTIFICATION = /^notifications\/(?:cancelled|initialized|progress|roots\/list_changed)$/;

function replacing(message: Message, path: JsonPath, id: RequestId): Message {
  return idAt(message, ...path) === NO_ID ? message : withSource(message, path, id);
}

/** The one process that serves all stateless requests. Each gets a new id, which is also its progress token. */
export class SharedProcess extends Channel {
  private lastId = 0;
  private readonly paramHeaders = new ParamHeaders();
  private askedAt: number | undefined;
  private speaksStateless = false;
  private readonly awaitingEra = new Set<(refusal?: GatewayError) => void>();

  override get isInUse(): boolean {
    return this.awaitingEra.size > 0 || super.isInUse;
  }

  async post(post: Post): Promise<HttpAnswer> {
    const [request] = post.messages;
    if (!this.speaksStateless) await this.confirmEra(request);
    if (this.closedFor !== undefined) throw new GatewayError(503, SERVER_UNAVAILABLE, this.closedFor);
    this.checkRoomFor(1);
    this.paramHeaders.check(request, post.headers);
    const id = String(++this.lastId);
    const options = { streamAfterMs: STREAM_AFTER_MS, statusOf, lost: () => this.cancel(id) };
    const reply = new PostResponse(this.relay, post, 1, options);
    if (post.caller.response.destroyed) return reply.response;
    this.calls.set(id, { request, reply });
    this.touch();
    this.relay.send([replacing(withSource(request, ['id'], id), PROGRESS_TOKEN, id)]);
    return reply.response;
  }

  notify(message: Message): void {
    if (this.speaksStateless && !SESSION_NOTIFICATION.test(message.method)) this.relay.send([message]);
  }

  override close(reason: string): void {
    super.close(reason);
    this.tellEra(new GatewayError(502, SERVER_UNAVAILABLE, reason));
  }

  protected receive(message: Message): void {
    if (message.kind === 'request') {
      this.relay.send([errorResponse(message.id, METHOD_NOT_FOUND, 'A stateless client takes no requests.')]);
    } else if (message.kind === 'notification') this.route(message);
    else if (message.id === DISCOVER_ID) this.judgeEra(message);
    else this.answer(message);
  }

  /** A server of the older era would run a request without any handshake, for all callers in one session. */
  private confirmEra(first: Message): Promise<void> {
    const { clock } = this.relay;
    if (this.askedAt === undefined) {
      this.askedAt = clock.now();
      this.relay.send([makeRequest(DISCOVER_ID, 'server/discover', { _meta: statelessMeta(first) })]);
    }
    const waitMs = Math.max(this.askedAt + DISCOVER_WAIT_MS - clock.now(), 0);
    return new Promise((resolve, reject) => {
      const told = (refusal?: GatewayError): void => {
        this.awaitingEra.delete(told);
        cancelTimer();
        if (refusal) reject(refusal);
        else resolve();
      };
      const cancelTimer = clock.after(waitMs, () => told(this.needsHandshake('It is silent.')));
      this.awaitingEra.add(told);
    });
  }

  private needsHandshake(why: string): GatewayError {
    return new NotDiscovered(`"${this.target.name}" did not accept server/discover, so begin with initialize. ${why}`);
  }

  private judgeEra(answer: Message): void {
    this.speaksStateless =
      Array.isArray(valueAt(answer.body, 'result', 'supportedVersions')) ||
      isStatelessError(valueAt(answer.body, 'error', 'code'));
    if (this.speaksStateless) {
      this.tellEra();
      return;
    }
    const why = stringAt(answer.body, 'error', 'message') ?? 'Its answer names no versions.';
    // The relay declines discovery for a server that is down with an older server's error code.
    const refusal = valueAt(answer.body, 'error', 'data', 'serverDown')
      ? new ServerDown(why)
      : this.needsHandshake(why);
    this.tellEra(refusal);
    this.close(refusal.message);
  }

  private tellEra(refusal?: GatewayError): void {
    for (const tell of this.awaitingEra) tell(refusal);
  }

  private answer(answer: Message): void {
    const call = this.calls.get(answer.id);
    if (!call) return;
    const { id, method } = call.request;
    this.calls.delete(answer.id);
    this.touch();
    if (method === 'tools/list') this.paramHeaders.learn(answer);
    call.reply.settle(replacing(withSource(answer, ['id'], id), ENDED_SUBSCRIPTION, id));
  }

  private route(message: Message): void {
    if (message.method === 'notifications/progress') {
      const call = this.calls.get(idAt(message, 'params', 'progressToken'));
      const token = call ? idAt(call.request, ...PROGRESS_TOKEN) : NO_ID;
      if (token !== NO_ID) call?.reply.send(withSource(message, ['params', 'progressToken'], token));
    } else if (message.method === 'notifications/cancelled') this.endedByServer(message);
    else if (idAt(message, ...NOTIFIED_SUBSCRIPTION) !== NO_ID) {
      const call = this.calls.get(idAt(message, ...NOTIFIED_SUBSCRIPTION));
      call?.reply.send(withSource(message, NOTIFIED_SUBSCRIPTION, call.request.id));
    } else if (message.method === 'notifications/message') {
      // On stdio nothing says whose log line it is. It is passed on only where it can be no one else's.
      const askers = [...this.calls.values()].filter(({ request }) => valueAt(request.body, ...LOG_LEVEL));
      if (askers.length === 1) askers[0]?.reply.send(message);
    }
  }

  private endedByServer(cancellation: Message): void {
    const path = ['params', 'requestId'];
    const call = this.calls.get(idAt(cancellation, ...path));
    if (call?.request.method !== 'subscriptions/listen') return;
    const { id } = call.request;
    this.calls.delete(idAt(cancellation, ...path));
    call.reply.send(replacing(withSource(cancellation, path, id), NOTIFIED_SUBSCRIPTION, id));
    call.reply.settle();
  }

  private cancel(id: RequestId): void {
    if (!this.calls.delete(id)) return;
    this.touch();
    this.relay.send([notification('notifications/cancelled', { requestId: Number(id) })]);
  }
}
