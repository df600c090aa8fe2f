import type { Symptom } from '../../core/diagnosis.ts';
import { sleep } from '../../core/sleep.ts';
import type { StreamPosition } from '../net/bodies.ts';
import { type HeaderMap, type HttpReply, isEventStream } from '../net/request.ts';
import type { Endpoint } from './endpoint.ts';
import { readRefusal } from './error-reply.ts';
import { messageHandler, readStream } from './incoming.ts';
import { refusesAll, type SessionProbe, suggestsLostSession } from './lost-session.ts';
import type { PostRequest } from './post-request.ts';
import { networkError, type TransportError, type TransportListener } from './transport.ts';

const FIRST_WAIT_MS = 100;
const MAX_WAIT_MS = 30_000;
/** The SDK's client opens a stream again this long after its end. A server that keeps no events loses those of the gap. */
const MAX_GAP_MS = 1000;
const MAX_FRUITLESS_RESUMES = 6;
/** For a stream that the server has never given us, and so may not have. */
const MAX_FIRST_TRIES = 3;
/** A stream that lasted this long was sound, so the waits start afresh. */
const STEADY_MS = 5000;
/** Below 500, the statuses after which the same GET may yet succeed. */
const PASSING = [401, 408, 409, 429];

function waitMs(failures: number, position: StreamPosition, symptom: Symptom, longest = MAX_WAIT_MS): number {
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, longest);
  return Math.max(backoff, position.retryMs ?? 0, symptom.retryAfterMs ?? 0);
}

function isFinal({ httpStatus }: Symptom): boolean {
  return httpStatus !== undefined && httpStatus < 500 && !PASSING.includes(httpStatus);
}

/** The GET requests of a session: the stream for what the server sends unasked, and broken answers taken up again. */
export class GetStreams {
  /** Takes up a stream that was refused for want of a login. */
  wake = (): void => {};

  constructor(
    private readonly endpoint: Endpoint,
    private readonly listener: TransportListener,
    private readonly sessionHeaders: HeaderMap,
    private readonly probe: SessionProbe,
  ) {}

  /** Keeps the stream open, and resolves when there will be none any more. `tried` is called once there has been a reply. */
  async listen(tried: () => void): Promise<void> {
    const { signal } = this.listener;
    const position: StreamPosition = {};
    let offered = false;
    for (let failures = 0; !signal.aborted; failures++) {
      const opened = await this.open(position, signal, offered);
      tried();
      if ('body' in opened) {
        offered = true;
        const since = performance.now();
        await readStream(opened, position, messageHandler(this.listener));
        if (performance.now() - since > STEADY_MS || position.retryMs !== undefined) failures = 0;
        await sleep(waitMs(failures, position, {}, MAX_GAP_MS), signal);
        continue;
      }
      const { extent, symptom } = opened;
      this.listener.onError(opened);
      if (extent === 'session') return;
      if (symptom.httpStatus === 401) {
        if (!offered) return;
        // A refused login is not tried again on a timer, and only once more after the server has let a request in.
        offered = false;
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        continue;
      }
      if (!offered && extent !== 'unreachable' && failures + 1 >= MAX_FIRST_TRIES) return;
      if (isFinal(symptom) && position.lastEventId === undefined) return;
      if (isFinal(symptom)) position.lastEventId = undefined;
      await sleep(waitMs(failures, position, symptom), signal);
    }
  }

  /** Fetches the rest of a POST's stream. The POST itself is never repeated. */
  async resume(post: PostRequest, position: StreamPosition, broke: Symptom): Promise<TransportError> {
    let error: TransportError = { extent: 'request', symptom: broke };
    for (let failures = 0; failures < MAX_FRUITLESS_RESUMES; failures++) {
      const { lastEventId } = position;
      if (lastEventId === undefined || post.unanswered.size === 0 || post.signal.aborted) break;
      await sleep(waitMs(failures, position, error.symptom), post.signal);
      const opened = await this.open(position, post.signal, true);
      if ('extent' in opened) {
        if (isFinal(opened.symptom)) return opened.extent === 'session' ? opened : error;
        error = opened;
        continue;
      }
      const since = performance.now();
      error = { extent: 'request', symptom: await readStream(opened, position, messageHandler(this.listener, post)) };
      // With `retry`, a server asks to be polled.
      const fruitful = position.lastEventId !== lastEventId || position.retryMs !== undefined;
      if (fruitful || performance.now() - since > STEADY_MS) failures = -1;
    }
    return error;
  }

  private async open(
    { lastEventId }: StreamPosition,
    signal: AbortSignal,
    isExpected: boolean,
  ): Promise<HttpReply | TransportError> {
    const delivery = { mayHaveRun: false };
    const headers: HeaderMap = { ...this.sessionHeaders, accept: 'text/event-stream' };
    if (lastEventId !== undefined) headers['last-event-id'] = lastEventId;
    try {
      const reply = await this.endpoint.request({ method: 'GET', headers, signal, delivery });
      if (isEventStream(reply)) return reply;
      const refusal = await readRefusal(reply, 'mcp-session-id' in headers);
      // A server with no route for GET, or one that has forgotten the event, answers 404 as well.
      const isLost = isExpected && suggestsLostSession(refusal) && (await refusesAll(refusal, this.probe));
      return { extent: isLost ? 'session' : 'request', symptom: refusal.symptom };
    } catch (cause) {
      return networkError(cause, delivery);
    }
  }
}
