import { stringAt, valueAt } from '../core/json.ts';
import {
  errorResponse,
  METHOD_NOT_FOUND,
  type Message,
  request as makeRequest,
  type RequestId,
  SERVER_UNAVAILABLE,
} from '../protocol/message.ts';
import { statelessMeta } from '../protocol/methods.ts';
import { isStatelessError } from '../protocol/stateless-http.ts';
import { CallRouter } from '../share/call-router.ts';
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

/** These name a request or a session, which a sender without a session cannot do. Hanging up is how it cancels. */
const SESSION_NOTIFICATION = /^notifications\/(?:cancelled|initialized|progress|roots\/list_changed)$/;

/** The one process that serves all stateless requests. */
export class SharedProcess extends Channel {
  private readonly router = new CallRouter(this.calls);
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
    const id = this.router.newId();
    const options = { streamAfterMs: STREAM_AFTER_MS, statusOf, lost: () => this.cancel(id) };
    const reply = new PostResponse(this.relay, post, 1, options);
    if (post.caller.response.destroyed) return reply.response;
    this.touch();
    this.relay.send([this.router.open(id, { request, reply })]);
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
    } else if (message.id === DISCOVER_ID) this.judgeEra(message);
    else this.route(message);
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

  private route(sent: Message): void {
    const routed = this.router.route(sent);
    if (!routed) return;
    const { call, message, isLast } = routed;
    const isAnswer = message.kind === 'response';
    if (isAnswer && call.request.method === 'tools/list') this.paramHeaders.learn(message);
    if (!isAnswer) call.reply.send(message);
    if (!isLast) return;
    this.touch();
    call.reply.settle(isAnswer ? message : undefined);
  }

  private cancel(id: RequestId): void {
    const cancellation = this.router.cancel(id);
    if (!cancellation) return;
    this.touch();
    this.relay.send([cancellation]);
  }
}
