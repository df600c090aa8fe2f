import type { Symptom } from '../../core/diagnosis.ts';
import { valueAt } from '../../core/json.ts';
import { envelopeOf } from '../../protocol/envelope.ts';
import { refusal as answerInstead } from '../../protocol/fallback-results.ts';
import { errorResponse, METHOD_NOT_FOUND, type Message, NO_ID, withSource } from '../../protocol/message.ts';
import { isOpening, isRealRequest, isRepeatable } from '../../protocol/methods.ts';
import { isStatelessError } from '../../protocol/stateless-http.ts';
import { edgesOf } from '../net/bodies.ts';
import type { HttpReply } from '../net/request.ts';
import type { ErrorReply } from './error-body.ts';
import { type ErrorBody, readErrorBody } from './error-body.ts';
import {
  couldBeFromHandler,
  isNotFound,
  mentionsSession,
  refusesAll,
  type SessionProbe,
  suggestsLostSession,
} from './lost-session.ts';
import type { PostRequest } from './post-request.ts';
import type { TransportError, TransportListener } from './transport.ts';

const MAX_QUOTE_LENGTH = 4000;
const TELLING_HEADERS = ['www-authenticate', 'retry-after', 'location', 'content-type'];

/** Statuses that turn a request away before it runs, unless its answer comes with them. */
const TURNED_AWAY = [401, 403, 407, 408, 421, 425, 429];
/**
 * Statuses that reject the HTTP exchange itself, before any handler has the message. Those that can follow the work
 * are not here: a handler's 400, 402, 409 or 422, a 302 or 303, and the other 5xx, which a proxy sends as well.
 */
const UNDELIVERED = [301, 307, 308, 404, 405, 406, 410, 411, 413, 414, 415, 417, 426, 431, 505, 511];
/** Those of them that are about this one request, and its size. */
const TOO_LARGE = [413, 431];

/** `Retry-After` is seconds or a date. A date is read against the server's own clock. */
function retryAfterMs({ 'retry-after': retryAfter, date }: HttpReply['headers']): number | undefined {
  if (retryAfter === undefined) return undefined;
  if (/^\d+(?:\.\d+)?$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const wait = Date.parse(retryAfter) - (Date.parse(date ?? '') || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

export function replySymptom({ status, headers, advice }: HttpReply, body: string): Symptom {
  return {
    httpStatus: status,
    httpHeaders: Object.fromEntries(Object.entries(headers).filter(([name]) => TELLING_HEADERS.includes(name))),
    httpBody: body.includes('\0') ? '(binary data)' : body.slice(0, MAX_QUOTE_LENGTH),
    retryAfterMs: retryAfterMs(headers),
    ...advice,
  };
}

export async function readRefusal(reply: HttpReply, sentSessionId: boolean): Promise<ErrorReply> {
  const body = await readErrorBody(reply);
  const symptom = { ...replySymptom(reply, body.bytes.toString('utf8', 0, MAX_QUOTE_LENGTH)), sentSessionId };
  return { ...body, status: reply.status, symptom, code: valueAt(body.answers[0]?.body, 'error', 'code') };
}

/** Whether the body bears the id of one of these requests, or may have. If so, a handler may have had the request. */
function isAnswerTo(outgoing: PostRequest, { answers, bytes, isCutShort }: ErrorBody): boolean {
  const ids = answers.length > 0 ? answers.map(({ id }) => id) : [envelopeOf(edgesOf(bytes)).id];
  return (isCutShort && outgoing.unanswered.size > 0) || ids.some((id) => outgoing.asks(id));
}

/**
 * Whether a 401 or 403 is about our login, whatever its body. A challenge comes from the check before any handler.
 * A tool may pass on another service's 401 without one, which matters only where running it again could do harm.
 */
function isAboutLogin(status: number, headers: Symptom['httpHeaders'], { members }: PostRequest): boolean {
  if (status !== 401 && status !== 403) return false;
  return (
    headers?.['www-authenticate'] !== undefined ||
    (status === 401 && members.every(({ method }) => isRepeatable(method)))
  );
}

/** Whether a 401 may be the answer of a request that ran, which must not go again with a new token. */
export async function isAnswer401(reply: HttpReply, outgoing: PostRequest): Promise<boolean> {
  return !isAboutLogin(reply.status, reply.headers, outgoing) && isAnswerTo(outgoing, await readErrorBody(reply));
}

/** The server does not understand an opening request in this form, so it may be of an older kind. */
export function suggestsOlderServer({ status, code }: ErrorReply): boolean {
  return status >= 400 && status < 500 && !TURNED_AWAY.includes(status) && !isStatelessError(code);
}

/** An error without an id can only mean the requests of the POST that it came back on. */
export function addressedTo(outgoing: PostRequest, messages: readonly Message[]): Message[] {
  return messages.flatMap((message) =>
    message.kind === 'response' && message.id === NO_ID
      ? [...outgoing.unanswered].map((id) => withSource(message, ['id'], id))
      : message,
  );
}

/** Waiting or logging in helps with these, so they are more than an error in their body that answers no request. */
export function isOursToHandle({ httpStatus = 0, httpHeaders }: Symptom): boolean {
  return (
    [401, 429, 503].includes(httpStatus) || (httpStatus === 403 && httpHeaders?.['www-authenticate'] !== undefined)
  );
}

/** The relay would send an unprocessed request again, which cannot help one that is too large. */
function tooLargeAnswers({ members, unanswered }: PostRequest, status: number): Message[] {
  const text = `[mcp-manager] This request did not run: the server refused it as too large (HTTP ${status}). Send less in one request, or raise the limit of the server or its proxy.`;
  return members
    .filter(({ kind, id, method }) => kind === 'request' && unanswered.has(id) && isRealRequest(method))
    .map((request) => answerInstead(request, text));
}

/** The answers in a refusal, under the ids that were asked. Some servers put an id of their own on an error. */
function answersFor(outgoing: PostRequest, { answers }: ErrorReply): Message[] {
  const { id } = outgoing.first;
  const [only] = answers.length === 1 && outgoing.members.length === 1 && outgoing.unanswered.has(id) ? answers : [];
  return only && only.id !== id ? [withSource(only, ['id'], id)] : addressedTo(outgoing, answers);
}

/** Whether the session or the route is gone. Where a tool could have given the same reply, `probe` decides. */
async function isGone(refusal: ErrorReply, isAnswer: boolean, probe: SessionProbe): Promise<boolean> {
  const { symptom, answers } = refusal;
  const suggested = symptom.sentSessionId
    ? suggestsLostSession(refusal)
    : isNotFound(refusal) && !isAnswer && answers.length === 0;
  return suggested && (!couldBeFromHandler(refusal, isAnswer) || (await refusesAll(refusal, probe)));
}

/** Passes on the answer that a refusal amounts to, if any, and says what holds for requests left without one. */
export async function judgeRefusal(
  refusal: ErrorReply,
  outgoing: PostRequest,
  listener: TransportListener,
  probe?: SessionProbe,
): Promise<TransportError> {
  const { status, symptom, answers, code } = refusal;
  const { method, id } = outgoing.first;
  // An opening does no work, and a client that is given an error for it drops the server for good.
  const isAnswer =
    !isOpening(method) && !isAboutLogin(status, symptom.httpHeaders, outgoing) && isAnswerTo(outgoing, refusal);
  const gone = await isGone(refusal, isAnswer, probe ?? (async () => (isAnswer ? undefined : refusal)));
  if (gone && symptom.sentSessionId) {
    if (isAnswer && !mentionsSession(refusal)) listener.receive(answersFor(outgoing, refusal));
    else outgoing.mayHaveRun = false;
    return { extent: 'session', symptom };
  }
  // An answer to a request of the batch shows that it was read. A refused notification is judged by the session.
  const isUnread = !isAnswer && answers.length === 0 && outgoing.unanswered.size > 0;
  const undelivered = isUnread && UNDELIVERED.includes(status) && (gone || !isNotFound(refusal));
  if (undelivered || (!isAnswer && TURNED_AWAY.includes(status))) outgoing.mayHaveRun = false;
  // Where even a ping is not let in, nothing else will be.
  if (status === 401 && method === 'ping') return { extent: 'session', symptom };

  if (method === 'server/discover' && suggestsOlderServer(refusal) && code !== METHOD_NOT_FOUND) {
    listener.receive([errorResponse(id, METHOD_NOT_FOUND, 'Method not found')]);
  } else if (undelivered && TOO_LARGE.includes(status)) {
    listener.receive(tooLargeAnswers(outgoing, status));
  } else if (isAnswer || !isOursToHandle(symptom)) {
    listener.receive(answersFor(outgoing, refusal));
  }
  // The session stands, so the diagnosis must not take the status for its loss.
  return { extent: 'request', symptom: suggestsLostSession(refusal) ? { ...symptom, sentSessionId: false } : symptom };
}
