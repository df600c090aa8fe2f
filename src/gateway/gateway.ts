import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { systemClock } from '../core/clock.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../core/limits.ts';
import type { Machine } from '../core/machine.ts';
import { LIMIT_EXCEEDED } from '../protocol/message.ts';
import { GatewayAccess } from './access.ts';
import { GatewayError, invalidRequest, NotDiscovered } from './errors.ts';
import { requireToken } from './guard.ts';
import { callerOf, type Post, readPost } from './incoming.ts';
import { Pool, type PoolLimits } from './pool.ts';
import type { GatewayTarget } from './relay-process.ts';
import { GatewaySession } from './session.ts';
import { SharedProcess } from './shared-process.ts';
import { checkStatelessPost, isStateless } from './stateless-rules.ts';

const SESSION_HEADER = 'Mcp-Session-Id';
const DEFAULT_LIMITS: PoolLimits = { maxChannels: 64, idleMs: 30 * 60_000, clock: systemClock };
const TOO_LARGE = `The request is larger than mcp-manager's limit of ${MAX_MESSAGE_BYTES / MIB} MiB for a message.`;

export interface Gateway {
  /** To be mounted at `/mcp`, behind the check of Host and Origin. */
  routes: Hono;
  /** Answers the open requests and ends every relay. */
  close(): Promise<void>;
}

function sessionOf(pool: Pool, target: GatewayTarget, headers: Headers): GatewaySession {
  const id = headers.get(SESSION_HEADER);
  if (!id) throw invalidRequest(`The ${SESSION_HEADER} header is missing. Begin with initialize.`);
  const session = pool.find(GatewaySession, target, id);
  if (!session) throw invalidRequest('Session not found. Begin a new one with initialize.', 404);
  session.checkVersion(headers.get('mcp-protocol-version'));
  return session;
}

async function beginSession(pool: Pool, target: GatewayTarget, post: Post): Promise<Response> {
  const id = randomUUID();
  const session = pool.open(GatewaySession, target, id);
  const response = await session.post(post);
  if (session.isOpen) response.headers.set(SESSION_HEADER, id);
  return response;
}

async function postStateless(pool: Pool, target: GatewayTarget, post: Post): Promise<Response> {
  checkStatelessPost(post);
  const [message] = post.messages;
  const shared = pool.find(SharedProcess, target);
  if (message.kind === 'request') return (shared ?? pool.open(SharedProcess, target)).post(post);
  shared?.notify(message);
  return new Response(null, { status: 202 });
}

async function dispatch(pool: Pool, target: GatewayTarget, post: Post): Promise<Response> {
  const [{ kind, method }] = post.messages;
  if (isStateless(post) && !post.headers.has(SESSION_HEADER)) return postStateless(pool, target, post);
  const isHandshake = kind === 'request' && method === 'initialize' && post.messages.length === 1;
  // Some clients still send the id of the session that they have lost.
  const hasSession = pool.find(GatewaySession, target, post.headers.get(SESSION_HEADER) ?? '') !== undefined;
  if (isHandshake && !hasSession) return beginSession(pool, target, post);
  return sessionOf(pool, target, post.headers).post(post);
}

async function servePost(
  pool: Pool,
  access: GatewayAccess,
  target: GatewayTarget,
  request: Request,
): Promise<Response> {
  const id = request.headers.get(SESSION_HEADER);
  await (id === null ? pool.find(SharedProcess, target) : pool.find(GatewaySession, target, id))?.drained();
  const post = await readPost(request);
  // A server that exits for want of its service looks like an older one that exits on discovery.
  const retryWithService = async (error: unknown): Promise<Response> => {
    if (!(error instanceof NotDiscovered && (await access.startServiceFor(target, post.messages[0])))) throw error;
    return dispatch(pool, target, post);
  };
  return dispatch(pool, target, post)
    .catch(retryWithService)
    .catch((error) => answerRefusal(error, post));
}

async function serveSession(pool: Pool, target: GatewayTarget, request: Request): Promise<Response> {
  const { method, headers } = request;
  if ((method !== 'GET' && method !== 'DELETE') || !headers.has(SESSION_HEADER)) {
    const response = invalidRequest('Use POST, or GET and DELETE within a session.', 405).toResponse();
    response.headers.set('Allow', 'POST');
    return response;
  }
  const session = sessionOf(pool, target, headers);
  if (method === 'DELETE') {
    session.close('The client ended the session. The outcome of this request is unknown.');
    return new Response(null, { status: 200 });
  }
  const caller = callerOf(request);
  if (!caller.takesEvents) throw invalidRequest('Accept text/event-stream.', 406);
  const lastEventId = headers.get('last-event-id');
  return lastEventId ? session.resume(caller, lastEventId) : session.listen(caller);
}

function answerRefusal(error: unknown, post?: Post): Response {
  if (!(error instanceof GatewayError)) throw error;
  return error.toResponse(post?.isBatch ? undefined : post?.messages[0]);
}

/** Serves inventory servers over streamable HTTP, in both eras of the protocol. */
export function createGateway(machine: Machine, limits: Partial<PoolLimits> = {}): Gateway {
  const pool = new Pool(machine, { ...DEFAULT_LIMITS, ...limits });
  const access = new GatewayAccess(machine);
  const onError = (): Response => new GatewayError(413, LIMIT_EXCEEDED, TOO_LARGE).toResponse();
  const routes = new Hono();
  const guard = requireToken(machine.stateDir, 'gateway');
  routes.all('/:name{.+}', guard, bodyLimit({ maxSize: MAX_MESSAGE_BYTES, onError }), (c) => {
    const target = { name: c.req.param('name').replace(/\/$/, ''), client: c.req.query('client') ?? 'gateway' };
    if (!/^\w[\w.-]{0,63}$/.test(target.client)) {
      return invalidRequest('?client= takes a client id, such as cursor.').toResponse();
    }
    const refusal = access.refusalFor(target);
    if (refusal) {
      pool.closeAllOf(target, refusal.message);
      return refusal.toResponse();
    }
    const { raw } = c.req;
    const served = raw.method === 'POST' ? servePost(pool, access, target, raw) : serveSession(pool, target, raw);
    return served.catch(answerRefusal);
  });
  return { routes, close: () => pool.close() };
}
