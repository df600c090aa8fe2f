import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape as unescapeUrl } from 'node:querystring';
import { systemClock } from '../core/clock.ts';
import type { Machine } from '../core/machine.ts';
import { GatewayAccess } from './access.ts';
import { servePost, serveSession } from './dispatch.ts';
import { GatewayError, invalidRequest } from './errors.ts';
import { type Denial, loopbackCheck, type RequestCheck, tokenCheck } from './guard.ts';
import { type HttpAnswer, headersOf, jsonAnswer, withHeaders, writeAnswer } from './http.ts';
import type { HttpExchange } from './incoming.ts';
import { Pool, type PoolLimits } from './pool.ts';
import type { GatewayTarget } from './relay-process.ts';

const DEFAULT_LIMITS: PoolLimits = { maxChannels: 64, idleMs: 30 * 60_000, clock: systemClock };
/** A request may name the host before its path, as one to a proxy does. */
const ADDRESS = /^(?:http:\/\/[^/]*)?\/mcp\/([^?#]+)(\?[^#]*)?/;

export interface Gateway {
  /** Serves a request for `/mcp/NAME`, guards included. False for any other, which is left untouched. */
  take(request: IncomingMessage, response: ServerResponse): boolean;
  /** Answers the open requests and ends every relay. */
  close(): Promise<void>;
}

interface Arrival extends HttpExchange {
  path: string;
  query: string | undefined;
}

const errorAnswer = (error: string, status: number): HttpAnswer =>
  jsonAnswer(Buffer.from(JSON.stringify({ error })), status);
const denied = ({ error, status, headers }: Denial): HttpAnswer => withHeaders(errorAnswer(error, status), headers);
/** The error itself may name a path, and the caller may have no token. */
const FAULT = errorAnswer('The state cannot be read. "mcp-manager status" says why.', 500);

function targetOf({ path, query }: Arrival): GatewayTarget {
  const client = (query && new URLSearchParams(query).get('client')) ?? 'gateway';
  if (!/^\w[\w.-]{0,63}$/.test(client)) throw invalidRequest('?client= takes a client id, such as cursor.');
  // Unlike decodeURIComponent, it leaves a stray percent sign as it is.
  return { name: (path.includes('%') ? unescapeUrl(path) : path).replace(/\/$/, ''), client };
}

/** Serves inventory servers over streamable HTTP on the loopback `port`, in both eras of the protocol. */
export function createGateway(machine: Machine, port: number, limits: Partial<PoolLimits> = {}): Gateway {
  const pool = new Pool(machine, { ...DEFAULT_LIMITS, ...limits });
  const access = new GatewayAccess(machine);
  const checkLoopback = loopbackCheck(port);
  const arrivals: Arrival[] = [];

  function readState(): RequestCheck {
    access.refresh();
    return tokenCheck(machine.stateDir, 'gateway');
  }

  function serve(arrival: Arrival, checkToken: RequestCheck): HttpAnswer | Promise<HttpAnswer> {
    const denial = checkLoopback(arrival.headers) ?? checkToken(arrival.headers);
    if (denial) return denied(denial);
    const target = targetOf(arrival);
    const refusal = access.refusalFor(target);
    if (refusal) {
      pool.closeAllOf(target, refusal.message);
      return refusal.toAnswer();
    }
    const isPost = arrival.request.method === 'POST';
    return isPost ? servePost(pool, access, target, arrival) : serveSession(pool, target, arrival);
  }

  async function respond(arrival: Arrival, checkToken: RequestCheck): Promise<void> {
    let answer: HttpAnswer;
    try {
      answer = await serve(arrival, checkToken);
    } catch (error) {
      answer = error instanceof GatewayError ? error.toAnswer() : FAULT;
    }
    writeAnswer(arrival.response, answer);
  }

  /** One look at the token and the config serves all requests that came together, since it follows each of them. */
  function admit(): void {
    let check: RequestCheck | undefined;
    const checkToken: RequestCheck = (headers) => {
      check ??= readState();
      return check(headers);
    };
    for (const arrival of arrivals.splice(0)) void respond(arrival, checkToken);
  }

  return {
    take(request, response) {
      const [, path, query] = ADDRESS.exec(request.url ?? '') ?? [];
      if (path === undefined) return false;
      if (arrivals.push({ request, response, headers: headersOf(request), path, query }) === 1) setImmediate(admit);
      return true;
    },
    close: () => pool.close(),
  };
}
