import type { Symptom } from '../../core/diagnosis.ts';
import { discard, type HttpReply, isEventStream, isSuccess, networkSymptom, staysWithin } from '../net/request.ts';
import type { Endpoint } from './endpoint.ts';
import { readRefusal, replySymptom } from './error-reply.ts';
import { messageHandler, readStream } from './incoming.ts';
import type { PostRequest } from './post-request.ts';
import { judgeRefusal } from './refusal.ts';
import type { HttpTransport, TransportError, TransportListener } from './transport.ts';

/** The URL that an `endpoint` event names, or why it will not do. Our credentials would follow it. */
function postUrlOf(named: string, streamUrl: URL): URL | string {
  const url = URL.parse(named, streamUrl.href);
  if (!url) return 'The endpoint event holds no URL.';
  return staysWithin(streamUrl, url) ? url : `The endpoint event names another origin, ${url.origin}.`;
}

/** The transport of 2024: one GET stream carries all that the server says, and names the URL to POST to. */
export class SseTransport implements HttpTransport {
  hasSession = false;
  private opening: Promise<URL | Symptom> | undefined;

  /** A stream that stays silent for `endpointWaitMs` is taken for some other kind of stream. */
  constructor(
    private readonly endpoint: Endpoint,
    private readonly listener: TransportListener,
    private readonly endpointWaitMs?: number,
  ) {}

  /** The URL to POST to, or why there is none. */
  open(): Promise<URL | Symptom> {
    this.opening ??= this.connect().catch(networkSymptom);
    return this.opening;
  }

  async send(post: PostRequest): Promise<TransportError | undefined> {
    const url = await this.open();
    if (!(url instanceof URL)) return { extent: 'session', symptom: url };
    const reply = await this.endpoint.post(post, { 'content-type': 'application/json' }, url);
    if (!isSuccess(reply)) return judgeRefusal(await readRefusal(reply, true), post, this.listener);
    discard(reply);
    return undefined;
  }

  private async connect(): Promise<URL | Symptom> {
    const headers = { accept: 'text/event-stream' };
    const reply = await this.endpoint.request({ method: 'GET', headers, signal: this.listener.signal });
    return isEventStream(reply) ? this.read(reply) : (await readRefusal(reply, false)).symptom;
  }

  /** Resolves at the `endpoint` event, and reads on. The session dies with the stream. */
  private read(reply: HttpReply): Promise<URL | Symptom> {
    const messages = messageHandler(this.listener);
    return new Promise((resolve) => {
      const settle = (found: URL | string): void => {
        clearTimeout(timer);
        this.hasSession = found instanceof URL;
        resolve(found instanceof URL ? found : replySymptom(reply, found));
        if (!this.hasSession) reply.body.destroy();
      };
      const timer = this.endpointWaitMs && setTimeout(settle, this.endpointWaitMs, 'The stream has no endpoint event.');
      const event = (type: string, data: Buffer): void =>
        type === 'endpoint' && !this.hasSession
          ? settle(postUrlOf(data.toString(), reply.url))
          : messages.event(type, data);
      void readStream(reply, {}, { ...messages, event }).then((symptom) => {
        clearTimeout(timer);
        if (this.hasSession) this.listener.onError({ extent: 'closed', symptom });
        else resolve(symptom);
      });
    });
  }
}
