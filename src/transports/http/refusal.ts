import type { Symptom } from '../../core/diagnosis.ts';
import { envelopeOf } from '../../protocol/envelope.ts';
import { refusal as answerInstead, noDiscovery } from '../../protocol/fallback-results.ts';
import { edgesOf } from '../../protocol/lines.ts';
import { METHOD_NOT_FOUND, type Message, NO_ID, withSource } from '../../protocol/message.ts';
import { isOpening, isRealRequest, isRepeatable } from '../../protocol/methods.ts';
import { isStatelessError } from '../../protocol/stateless-http.ts';
import type { HttpReply } from '../net/request.ts';
import { type ErrorBody, type ErrorReply, readErrorBody } from './error-reply.ts';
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

/** Statuses that turn a request away before it runs, unless its answer comes with them. */
const TURNED_AWAY = [401, 403, 407, 408, 421, 425, 429];
/**
 * Statuses that reject the HTTP exchange itself, before any handler has the message. Those that can follow the work
 * are not here: a handler's 400, 402, 409 or 422, a 302 or 303, and the other 5xx, which a proxy sends as well.
 */
const UNDELIVERED = [301, 307, 308, 404, 405, 406, 410, 411, 413, 414, 415, 417, 426, 431, 505, 511];
/** Those of them that are about this one request, and its size. */
const TOO_LARGE = [413, 431];

/** Whether the body bears the id of one of these requests, or may have. If so, a handler may have had the request. */
function isAnswerTo(post: PostRequest, { answers, bytes, isCutShort }: ErrorBody): boolean {
  const ids = answers.length > 0 ? answers.map(({ id }) => id) : [envelopeOf(edgesOf(bytes)).id];
  return (isCutShort && post.unanswered.size > 0) || ids.some((id) => post.asks(id));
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
export async function isAnswer401(reply: HttpReply, post: PostRequest): Promise<boolean> {
  return !isAboutLogin(reply.status, reply.headers, post) && isAnswerTo(post, await readErrorBody(reply));
}

/** The server does not understand an opening request in this form, so it may be of an older kind. */
export function suggestsOlderServer({ status, code }: ErrorReply): boolean {
  return status >= 400 && status < 500 && !TURNED_AWAY.includes(status) && !isStatelessError(code);
}

/** An error without an id can only mean the requests of the POST that it came back on. */
export function addressedTo(post: PostRequest, messages: readonly Message[]): Message[] {
  return messages.flatMap((message) =>
    message.kind === 'response' && message.id === NO_ID
      ? [...post.unanswered].map((id) => withSource(message, ['id'], id))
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
function answersFor(post: PostRequest, { answers }: ErrorReply): Message[] {
  const { id } = post.first;
  const [only] = answers.length === 1 && post.members.length === 1 && post.unanswered.has(id) ? answers : [];
  return only && only.id !== id ? [withSource(only, ['id'], id)] : addressedTo(post, answers);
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
  post: PostRequest,
  listener: TransportListener,
  probe?: SessionProbe,
): Promise<TransportError> {
  const { status, symptom, answers, code } = refusal;
  const { method } = post.first;
  // An opening does no work, and a client that is given an error for it drops the server for good.
  const isAnswer = !isOpening(method) && !isAboutLogin(status, symptom.httpHeaders, post) && isAnswerTo(post, refusal);
  const gone = await isGone(refusal, isAnswer, probe ?? (async () => (isAnswer ? undefined : refusal)));
  if (gone && symptom.sentSessionId) {
    if (isAnswer && !mentionsSession(refusal)) listener.receive(answersFor(post, refusal));
    else post.mayHaveRun = false;
    return { extent: 'session', symptom };
  }
  // An answer to a request of the batch shows that it was read. A refused notification is judged by the session.
  const isUnread = !isAnswer && answers.length === 0 && post.unanswered.size > 0;
  const undelivered = isUnread && UNDELIVERED.includes(status) && (gone || !isNotFound(refusal));
  if (undelivered || (!isAnswer && TURNED_AWAY.includes(status))) post.mayHaveRun = false;
  // Where even a ping is not let in, nothing else will be.
  if (status === 401 && method === 'ping') return { extent: 'session', symptom };

  if (method === 'server/discover' && suggestsOlderServer(refusal) && code !== METHOD_NOT_FOUND) {
    listener.receive([noDiscovery(post.first)]);
  } else if (undelivered && TOO_LARGE.includes(status)) {
    listener.receive(tooLargeAnswers(post, status));
  } else if (isAnswer || !isOursToHandle(symptom)) {
    listener.receive(answersFor(post, refusal));
  }
  // The session stands, so the diagnosis must not take the status for its loss.
  return { extent: 'request', symptom: suggestsLostSession(refusal) ? { ...symptom, sentSessionId: false } : symptom };
}
