import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { within } from '../../core/clock.ts';
import { type JsonObject, stringAt } from '../../core/json.ts';
import { type Message, request } from '../../protocol/message.ts';
import { isOpening, statelessMeta } from '../../protocol/methods.ts';
import { encodeHeader, HEADER_MISMATCH } from '../../protocol/stateless-http.ts';
import type { StreamPosition } from '../net/bodies.ts';
import { discard, type HeaderMap, type HttpReply, isEventStream, isSuccess, POST_HEADERS } from '../net/request.ts';
import type { Endpoint } from './endpoint.ts';
import { type ErrorReply, NO_BODY, readRefusal, replySymptom } from './error-reply.ts';
import { GetStreams } from './get-streams.ts';
import { messageHandler, readStream, readWhole } from './incoming.ts';
import { SseTransport } from './legacy-sse.ts';
import type { SessionProbe } from './lost-session.ts';
import type { PostRequest } from './post-request.ts';
import { addressedTo, isOursToHandle, judgeRefusal, suggestsOlderServer } from './refusal.ts';
import type { StatelessHeaders } from './stateless-headers.ts';
import type { HttpTransport, TransportError, TransportListener } from './transport.ts';

const ACCEPTED = 202;
const METHOD_NOT_ALLOWED = 405;
/** Some servers send the GET stream's headers only with its first event. */
const STREAM_OPENING_MS = 250;
/** Where the older transport is only our guess, the refusal of the POST is reported after this long. */
const ENDPOINT_WAIT_MS = 10_000;
const PROBE_WAIT_MS = 10_000;

/** Streamable HTTP, with a session or stateless as each message says. It gives way to SSE where a server has only that. */
export class StreamableTransport implements HttpTransport {
  private sessionHeaders: HeaderMap = {};
  /** The GET stream for what the server sends unasked. */
  private standing: { streams: GetStreams; ended: Promise<void> } | undefined;
  private fallback: HttpTransport | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly listener: TransportListener,
    private readonly statelessHeaders: StatelessHeaders,
  ) {}

  get hasSession(): boolean {
    return this.fallback?.hasSession ?? 'mcp-session-id' in this.sessionHeaders;
  }

  async send(post: PostRequest): Promise<TransportError | undefined> {
    if (this.fallback) return this.fallback.send(post);
    if (post.first.method === 'initialize') {
      this.sessionHeaders = {};
      this.standing = undefined;
    }
    const submitted = await this.submit(post);
    const outcome = 'body' in submitted ? await this.accept(submitted, post) : submitted;
    if (!outcome || 'extent' in outcome) return outcome;
    const mayBeOlder = post.first.method === 'initialize' && suggestsOlderServer(outcome);
    const wasUnderstood = outcome.answers.some(({ id }) => post.asks(id));
    return mayBeOlder && !wasUnderstood
      ? this.fallBack(post, outcome)
      : judgeRefusal(outcome, post, this.listener, this.probeFor(post.first));
  }

  async leave(signal: AbortSignal): Promise<void> {
    if (!('mcp-session-id' in this.sessionHeaders)) return;
    discard(await this.endpoint.request({ method: 'DELETE', headers: this.sessionHeaders, signal }));
  }

  private async fallBack(post: PostRequest, refusal: ErrorReply): Promise<TransportError | undefined> {
    const { endpoint, listener } = this;
    const transport = new SseTransport(endpoint, listener, ENDPOINT_WAIT_MS);
    const opened = await transport.open();
    if (opened instanceof URL) {
      this.fallback = transport;
      return transport.send(post);
    }
    return isOursToHandle(opened) ? { extent: 'session', symptom: opened } : judgeRefusal(refusal, post, listener);
  }

  private async submit(post: PostRequest, mayRelist = true): Promise<HttpReply | ErrorReply> {
    const { endpoint, statelessHeaders } = this;
    const { first, signal } = post;
    const derived = statelessHeaders.for(first);
    const headers: HeaderMap = { ...POST_HEADERS, ...(derived ?? this.sessionHeaders) };
    const reply = await endpoint.post(post, headers);
    if (isSuccess(reply)) {
      // Some servers give a new id with a later reply, which the SDK's first version follows.
      const sessionId = reply.headers['mcp-session-id'];
      if (sessionId && !derived) this.sessionHeaders['mcp-session-id'] = sessionId;
      this.standing?.streams.wake();
      return reply;
    }
    const refusal = await readRefusal(reply, 'mcp-session-id' in headers);
    if (!mayRelist || refusal.status !== 400 || refusal.code !== HEADER_MISMATCH) return refusal;
    post.mayHaveRun = false;
    await statelessHeaders.relist(first, (list) => this.ask(list, signal));
    return isDeepStrictEqual(derived, statelessHeaders.for(first)) ? refusal : this.submit(post, false);
  }

  /** A probe in the era of `refused`. An opening needs none, since it does no work. */
  private probeFor(refused: Message): SessionProbe | undefined {
    return isOpening(refused.method) ? undefined : () => this.probe(statelessMeta(refused));
  }

  private async probe(_meta?: JsonObject): Promise<ErrorReply | undefined> {
    const { endpoint, statelessHeaders } = this;
    const id = `"mcp-manager-${randomUUID()}"`;
    const message = _meta ? request(id, 'server/discover', { _meta }) : request(id, 'ping');
    const headers: HeaderMap = { ...POST_HEADERS, ...(statelessHeaders.for(message) ?? this.sessionHeaders) };
    const signal = AbortSignal.timeout(PROBE_WAIT_MS);
    const reply = await endpoint
      .request({ method: 'POST', headers, body: message.bytes, signal })
      .catch(() => undefined);
    if (reply && !isSuccess(reply)) return readRefusal(reply, 'mcp-session-id' in headers);
    if (reply) discard(reply);
    return undefined;
  }

  /** A stateless request of our own, which the client never sees. */
  private async ask(post: PostRequest, signal: AbortSignal): Promise<Message | undefined> {
    let answer: Message | undefined;
    const listener: TransportListener = {
      ...this.listener,
      receive(messages) {
        answer ??= messages.find(({ kind }) => kind === 'response');
        if (!answer) return;
        post.settle(post.first.id);
        post.abort();
      },
    };
    const abort = (): void => post.abort();
    signal.addEventListener('abort', abort);
    await new StreamableTransport(this.endpoint, listener, this.statelessHeaders)
      .send(post)
      .finally(() => signal.removeEventListener('abort', abort));
    return answer;
  }

  private async accept(reply: HttpReply, post: PostRequest): Promise<TransportError | ErrorReply | undefined> {
    if (!post.members.some(({ kind }) => kind === 'request')) {
      discard(reply);
      if (post.first.method === 'notifications/initialized') await this.listen();
      return undefined;
    }
    const listener = post.first.method === 'initialize' ? this.learningVersion() : this.listener;
    if (isEventStream(reply)) return this.follow(reply, post, listener);
    const symptom = await readWhole(reply, post, listener);
    // Some servers only accept a request, and answer it on the GET stream.
    if (reply.status === ACCEPTED && !post.stateless) await Promise.race([post.settled, this.standing?.ended]);
    return { extent: 'request', symptom };
  }

  private async follow(
    reply: HttpReply,
    post: PostRequest,
    listener: TransportListener,
  ): Promise<TransportError | ErrorReply> {
    const position: StreamPosition = {};
    const messages = messageHandler(listener, post);
    let isOlder = false;
    const event = (type: string, data: Buffer): void => {
      // Some servers of the older transport take any request to their URL for the GET that opens it.
      isOlder ||= type === 'endpoint' && isOpening(post.first.method);
      if (isOlder) reply.body.destroy();
      else messages.event(type, data);
    };
    const symptom = await readStream(reply, position, { ...messages, event });
    if (isOlder) return { ...NO_BODY, status: METHOD_NOT_ALLOWED, symptom: replySymptom(reply, ''), code: undefined };
    const error: TransportError = post.stateless
      ? { extent: 'request', symptom }
      : await this.getStreams(listener).resume(post, position, symptom);
    if (post.unaddressedError) listener.receive(addressedTo(post, [post.unaddressedError]));
    return error;
  }

  private getStreams(listener: TransportListener): GetStreams {
    return new GetStreams(this.endpoint, listener, this.sessionHeaders, () => this.probe());
  }

  /** Takes the session's version from the answer to `initialize` as that passes. */
  private learningVersion(): TransportListener {
    const { listener } = this;
    return {
      ...listener,
      receive: (messages) => {
        for (const { body } of messages) {
          const version = stringAt(body, 'result', 'protocolVersion');
          if (version !== undefined) this.sessionHeaders['mcp-protocol-version'] = encodeHeader(version);
        }
        listener.receive(messages);
      },
    };
  }

  /** What a server sends before this stream is open is lost, so later requests wait a moment for it. */
  private async listen(): Promise<void> {
    if (this.standing) return;
    const streams = this.getStreams(this.listener);
    const opening = new Promise<void>((tried) => {
      this.standing = { streams, ended: streams.listen(tried) };
    });
    await within(STREAM_OPENING_MS, opening);
  }
}
