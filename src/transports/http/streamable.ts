import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { within } from '../../core/clock.ts';
import { type JsonObject, stringAt } from '../../core/json.ts';
import { type Message, request } from '../../protocol/message.ts';
import { isOpening, statelessMeta } from '../../protocol/methods.ts';
import { encodeHeader, HEADER_MISMATCH } from '../../protocol/stateless-http.ts';
import type { StreamPosition } from '../net/bodies.ts';
import { discard, type HeaderMap, isEventStream, isSuccess, type Reply } from '../net/request.ts';
import type { Endpoint } from './endpoint.ts';
import { NO_BODY } from './error-body.ts';
import { GetStreams } from './get-streams.ts';
import { messageHandler, readStream, readWhole } from './incoming.ts';
import { SseWire } from './legacy-sse.ts';
import type { Probe } from './lost-session.ts';
import type { Parcel } from './post-request.ts';
import {
  addressedTo,
  isAnswer401,
  isOursToHandle,
  judgeRefusal,
  type Refusal,
  readRefusal,
  replySymptom,
  suggestsOlderServer,
} from './refusal.ts';
import type { StatelessHeaders } from './stateless-headers.ts';
import type { Setback, Wire, WireOwner } from './transport.ts';

const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const ACCEPTED = 202;
const METHOD_NOT_ALLOWED = 405;
/** Some servers send the GET stream's headers only with its first event. */
const STREAM_OPENING_MS = 250;
/** Where the older transport is only our guess, the refusal of the POST is reported after this long. */
const ENDPOINT_WAIT_MS = 10_000;
const PROBE_WAIT_MS = 10_000;

interface StreamableOptions {
  endpoint: Endpoint;
  owner: WireOwner;
  statelessHeaders: StatelessHeaders;
}

/** Streamable HTTP, with a session or stateless as each message says. It gives way to SSE where a server has only that. */
export class StreamableWire implements Wire {
  private sessionHeaders: HeaderMap = {};
  private listener: { streams: GetStreams; ended: Promise<void> } | undefined;
  private fallback: Wire | undefined;

  constructor(private readonly options: StreamableOptions) {}

  get hasSession(): boolean {
    return this.fallback?.hasSession ?? 'mcp-session-id' in this.sessionHeaders;
  }

  async post(parcel: Parcel): Promise<Setback | undefined> {
    if (this.fallback) return this.fallback.post(parcel);
    if (parcel.first.method === 'initialize') {
      this.sessionHeaders = {};
      this.listener = undefined;
    }
    const submitted = await this.submit(parcel);
    const outcome = 'body' in submitted ? await this.accept(submitted, parcel) : submitted;
    if (!outcome || 'extent' in outcome) return outcome;
    const mayBeOlder = parcel.first.method === 'initialize' && suggestsOlderServer(outcome);
    const wasUnderstood = outcome.answers.some(({ id }) => parcel.asks(id));
    return mayBeOlder && !wasUnderstood
      ? this.fallBack(parcel, outcome)
      : judgeRefusal(outcome, parcel, this.options.owner, this.probeFor(parcel.first));
  }

  async leave(signal: AbortSignal): Promise<void> {
    if (!('mcp-session-id' in this.sessionHeaders)) return;
    discard(await this.options.endpoint.request({ method: 'DELETE', headers: this.sessionHeaders, signal }));
  }

  private async fallBack(parcel: Parcel, refusal: Refusal): Promise<Setback | undefined> {
    const { endpoint, owner } = this.options;
    const wire = new SseWire(endpoint, owner, ENDPOINT_WAIT_MS);
    const opened = await wire.open();
    if (opened instanceof URL) {
      this.fallback = wire;
      return wire.post(parcel);
    }
    return isOursToHandle(opened) ? { extent: 'session', symptom: opened } : judgeRefusal(refusal, parcel, owner);
  }

  private async submit(parcel: Parcel, mayRelist = true): Promise<Reply | Refusal> {
    const { endpoint, statelessHeaders } = this.options;
    const { first, body, signal } = parcel;
    const derived = statelessHeaders.for(first);
    const headers: HeaderMap = { ...POST_HEADERS, ...(derived ?? this.sessionHeaders) };
    const isAnswer = (refused: Reply): Promise<boolean> => isAnswer401(refused, parcel);
    const reply = await endpoint.request({ method: 'POST', headers, body, signal, delivery: parcel, isAnswer });
    if (isSuccess(reply)) {
      // Some servers give a new id with a later reply, which the SDK's first version follows.
      const sessionId = reply.headers['mcp-session-id'];
      if (sessionId && !derived) this.sessionHeaders['mcp-session-id'] = sessionId;
      this.listener?.streams.wake();
      return reply;
    }
    const refusal = await readRefusal(reply, 'mcp-session-id' in headers);
    if (!mayRelist || refusal.status !== 400 || refusal.code !== HEADER_MISMATCH) return refusal;
    parcel.mayHaveRun = false;
    await statelessHeaders.relist(first, (list) => this.ask(list, signal));
    return isDeepStrictEqual(derived, statelessHeaders.for(first)) ? refusal : this.submit(parcel, false);
  }

  /** A probe in the era of `refused`. An opening needs none, since it does no work. */
  private probeFor(refused: Message): Probe | undefined {
    return isOpening(refused.method) ? undefined : () => this.probe(statelessMeta(refused));
  }

  private async probe(_meta?: JsonObject): Promise<Refusal | undefined> {
    const { endpoint, statelessHeaders } = this.options;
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
  private async ask(parcel: Parcel, signal: AbortSignal): Promise<Message | undefined> {
    let answer: Message | undefined;
    const owner: WireOwner = {
      ...this.options.owner,
      receive(messages) {
        answer ??= messages.find(({ kind }) => kind === 'response');
        if (!answer) return;
        parcel.settle(parcel.first.id);
        parcel.abort();
      },
    };
    const abort = (): void => parcel.abort();
    signal.addEventListener('abort', abort);
    await new StreamableWire({ ...this.options, owner })
      .post(parcel)
      .finally(() => signal.removeEventListener('abort', abort));
    return answer;
  }

  private async accept(reply: Reply, parcel: Parcel): Promise<Setback | Refusal | undefined> {
    if (!parcel.members.some(({ kind }) => kind === 'request')) {
      discard(reply);
      if (parcel.first.method === 'notifications/initialized') await this.listen();
      return undefined;
    }
    const owner = parcel.first.method === 'initialize' ? this.learningVersion() : this.options.owner;
    if (isEventStream(reply)) return this.follow(reply, parcel, owner);
    const symptom = await readWhole(reply, parcel, owner);
    // Some servers only accept a request, and answer it on the GET stream.
    if (reply.status === ACCEPTED && !parcel.stateless) await Promise.race([parcel.settled, this.listener?.ended]);
    return { extent: 'request', symptom };
  }

  private async follow(reply: Reply, parcel: Parcel, owner: WireOwner): Promise<Setback | Refusal> {
    const position: StreamPosition = {};
    const messages = messageHandler(owner, parcel);
    let isOlder = false;
    const event = (type: string, data: Buffer): void => {
      // Some servers of the older transport take any request to their URL for the GET that opens it.
      isOlder ||= type === 'endpoint' && isOpening(parcel.first.method);
      if (isOlder) reply.body.destroy();
      else messages.event(type, data);
    };
    const symptom = await readStream(reply, position, { ...messages, event });
    if (isOlder) return { ...NO_BODY, status: METHOD_NOT_ALLOWED, symptom: replySymptom(reply, ''), code: undefined };
    const setback: Setback = parcel.stateless
      ? { extent: 'request', symptom }
      : await this.getStreams(owner).resume(parcel, position, symptom);
    if (parcel.unaddressedError) owner.receive(addressedTo(parcel, [parcel.unaddressedError]));
    return setback;
  }

  private getStreams(owner: WireOwner): GetStreams {
    return new GetStreams(this.options.endpoint, owner, this.sessionHeaders, () => this.probe());
  }

  /** Takes the session's version from the answer to `initialize` as that passes. */
  private learningVersion(): WireOwner {
    const { owner } = this.options;
    return {
      ...owner,
      receive: (messages) => {
        for (const { body } of messages) {
          const version = stringAt(body, 'result', 'protocolVersion');
          if (version !== undefined) this.sessionHeaders['mcp-protocol-version'] = encodeHeader(version);
        }
        owner.receive(messages);
      },
    };
  }

  /** What a server sends before this stream is open is lost, so later requests wait a moment for it. */
  private async listen(): Promise<void> {
    if (this.listener) return;
    const streams = this.getStreams(this.options.owner);
    const opening = new Promise<void>((tried) => {
      this.listener = { streams, ended: streams.listen(tried) };
    });
    await within(STREAM_OPENING_MS, opening);
  }
}
