import type { Readable } from 'node:stream';
import { DecoratorHandler, type Dispatcher } from 'undici';
import type { Symptom } from '../../core/diagnosis.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import type { CookieJar } from './cookies.ts';
import { decoded } from './encodings.ts';
import type { Network } from './network.ts';

export const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const MAX_REDIRECTS = 5;

/** Names in lower case. */
export type HeaderMap = Record<string, string>;

export interface Delivery {
  /** True from the moment a request is written, until the server is known to have turned it away. */
  mayHaveRun: boolean;
}

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  url: URL;
  headers: HeaderMap;
  body?: Buffer;
  signal: AbortSignal;
  delivery?: Delivery;
  cookies?: CookieJar;
}

export interface HttpReply {
  /** Where it came from, after redirects. */
  url: URL;
  status: number;
  headers: HeaderMap;
  /** Decoded, so a limit on its size holds for a compressed one too. */
  body: Readable;
  /** What the user should know of a refusal, beyond what the server said. */
  advice?: Symptom;
}

export const isSuccess = ({ status }: HttpReply): boolean => status >= 200 && status < 300;

export const isEventStream = (reply: HttpReply): boolean =>
  isSuccess(reply) && /^\s*text\/event-stream/i.test(reply.headers['content-type'] ?? '');

/** `Retry-After` is seconds or a date. A date is read against the server's own clock. */
export function retryAfterMs({ 'retry-after': retryAfter, date }: HeaderMap): number | undefined {
  if (retryAfter === undefined) return undefined;
  if (/^\d+(?:\.\d+)?$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const wait = Date.parse(retryAfter) - (Date.parse(date ?? '') || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** Lets a body run out unread, so that its connection can be used again. */
export function discard({ body }: HttpReply): void {
  body.resume();
}

/** undici calls `onConnect` just before the first byte, on a new connection and a kept one alike. */
function watching(delivery: Delivery): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const onConnect: Dispatcher.DispatchHandlers['onConnect'] = (abort) => {
      delivery.mayHaveRun = true;
      handler.onConnect?.(abort);
    };
    return dispatch(options, Object.assign(new DecoratorHandler(handler), { onConnect }));
  };
}

async function sendOnce(network: Network, request: HttpRequest): Promise<HttpReply> {
  const { url, method, headers, body, signal, cookies, delivery = { mayHaveRun: false } } = request;
  signal.throwIfAborted();
  const reply = await network
    .dispatcherFor(url)
    .compose(watching(delivery))
    .request({
      origin: url.origin,
      path: url.pathname + url.search,
      method,
      headers: { ...headers, cookie: cookies?.headerFor(url, headers.cookie) ?? headers.cookie },
      body,
      signal,
      // A call may take any time, and a stream may be silent. Judging that is the supervisor's job.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  const pairs = Object.entries(reply.headers).map(([name, value]) => [name, [value].flat().join(', ')]);
  const replyHeaders: HeaderMap = Object.fromEntries(pairs);
  cookies?.store(url, [reply.headers['set-cookie'] ?? []].flat(), replyHeaders.date);
  // Whoever reads the body still sees the error. One that nobody reads must not end the process.
  const replyBody = decoded(reply.body, replyHeaders['content-encoding']).on('error', () => {});
  return { url, status: reply.statusCode, headers: replyHeaders, body: replyBody };
}

/** Whether `target` may see what is meant for `url`: the same origin, or its usual HTTPS twin. */
export function staysWithin(url: URL, target: URL): boolean {
  return target.origin === url.origin || (url.port === '' && target.origin === `https://${url.hostname}`);
}

function redirectOf({ status, headers: { location } }: HttpReply, { method, url }: HttpRequest): URL | undefined {
  // A 302 or 303 may follow a POST that has run.
  const statuses = method === 'GET' ? [301, 302, 303, 307, 308] : [301, 307, 308];
  if (!statuses.includes(status) || location === undefined) return undefined;
  const target = URL.parse(location, url.href);
  return target && staysWithin(url, target) ? target : undefined;
}

/** Rejects on a network fault. A redirect to another origin is returned, never followed. */
export async function sendRequest(network: Network, request: HttpRequest, redirects = 0): Promise<HttpReply> {
  const reply = await sendOnce(network, request);
  const url = redirectOf(reply, request);
  if (!url || redirects === MAX_REDIRECTS) return reply;
  discard(reply);
  if (request.delivery) request.delivery.mayHaveRun = false;
  return sendRequest(network, { ...request, url }, redirects + 1);
}

export function faultText(error: unknown): string {
  // A host with several addresses fails once for each, under an error that has no message.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  // OpenSSL's own message is mostly addresses and source paths.
  const tlsReason = stringAt(error, 'library') && stringAt(error, 'reason');
  return tlsReason ? `TLS: ${tlsReason}` : messageOf(error);
}

export function networkSymptom(error: unknown): Symptom {
  return { connectError: { code: codeOf(error), message: faultText(error) } };
}
