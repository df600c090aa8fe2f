import { randomUUID } from 'node:crypto';
import type { GatewayAccess } from './access.ts';
import { GatewayError, invalidRequest, NotDiscovered } from './errors.ts';
import { type HttpAnswer, type RequestHeaders, withHeaders } from './http.ts';
import { callerOf, type HttpExchange, type Post, readPost } from './incoming.ts';
import type { Pool } from './pool.ts';
import type { GatewayTarget } from './relay-process.ts';
import { GatewaySession } from './session.ts';
import { SharedProcess } from './shared-process.ts';
import { checkStatelessPost, isStateless } from './stateless-rules.ts';

// Takes a request that has passed the guards to its session, or to the process for stateless requests.

const SESSION_HEADER = 'Mcp-Session-Id';

function sessionOf(pool: Pool, target: GatewayTarget, headers: RequestHeaders): GatewaySession {
  const id = headers.get(SESSION_HEADER);
  if (!id) throw invalidRequest(`The ${SESSION_HEADER} header is missing. Begin with initialize.`);
  const session = pool.find(GatewaySession, target, id);
  if (!session) throw invalidRequest('Session not found. Begin a new one with initialize.', 404);
  session.checkVersion(headers.get('mcp-protocol-version'));
  return session;
}

async function beginSession(pool: Pool, target: GatewayTarget, post: Post): Promise<HttpAnswer> {
  const id = randomUUID();
  const session = pool.open(GatewaySession, target, id);
  const answer = await session.post(post);
  return session.isOpen ? withHeaders(answer, { [SESSION_HEADER]: id }) : answer;
}

function postStateless(pool: Pool, target: GatewayTarget, post: Post): HttpAnswer | Promise<HttpAnswer> {
  checkStatelessPost(post);
  const [message] = post.messages;
  const shared = pool.find(SharedProcess, target);
  if (message.kind === 'request') return (shared ?? pool.open(SharedProcess, target)).post(post);
  shared?.notify(message);
  return { status: 202 };
}

async function dispatch(pool: Pool, target: GatewayTarget, post: Post): Promise<HttpAnswer> {
  const [{ kind, method }] = post.messages;
  const id = post.headers.get(SESSION_HEADER);
  if (id === null && isStateless(post)) return postStateless(pool, target, post);
  const isHandshake = kind === 'request' && method === 'initialize' && post.messages.length === 1;
  // Some clients still send the id of the session that they have lost.
  if (isHandshake && !pool.find(GatewaySession, target, id ?? '')) return beginSession(pool, target, post);
  return sessionOf(pool, target, post.headers).post(post);
}

export async function servePost(
  pool: Pool,
  access: GatewayAccess,
  target: GatewayTarget,
  exchange: HttpExchange,
): Promise<HttpAnswer> {
  const id = exchange.headers.get(SESSION_HEADER);
  await (id === null ? pool.find(SharedProcess, target) : pool.find(GatewaySession, target, id))?.drained();
  const post = await readPost(exchange);
  const [first] = post.messages;
  // A server that exits for want of its service looks like an older one that exits on discovery.
  const retryWithService = async (error: unknown): Promise<HttpAnswer> => {
    if (!(error instanceof NotDiscovered && (await access.startServiceFor(target, first)))) throw error;
    return dispatch(pool, target, post);
  };
  try {
    return await dispatch(pool, target, post).catch(retryWithService);
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    return error.toAnswer(post.isBatch ? undefined : first);
  }
}

export function serveSession(pool: Pool, target: GatewayTarget, exchange: HttpExchange): HttpAnswer {
  const { headers } = exchange;
  const { method } = exchange.request;
  if ((method !== 'GET' && method !== 'DELETE') || headers.get(SESSION_HEADER) === null) {
    const refusal = invalidRequest('Use POST, or GET and DELETE within a session.', 405);
    return withHeaders(refusal.toAnswer(), { Allow: 'POST' });
  }
  const session = sessionOf(pool, target, headers);
  if (method === 'DELETE') {
    session.close('The client ended the session. The outcome of this request is unknown.');
    return { status: 200 };
  }
  const caller = callerOf(exchange);
  if (!caller.takesEvents) throw invalidRequest('Accept text/event-stream.', 406);
  const lastEventId = headers.get('last-event-id');
  return lastEventId ? session.resume(caller, lastEventId) : session.listen(caller);
}
