import { timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { readToken, TOKEN_FILES, type TokenKind } from '../config/token.ts';
import type { RequestHeaders } from './http.ts';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

export interface Denial {
  status: 401 | 403;
  error: string;
  headers?: Record<string, string>;
}

/** Why a request may not pass, or undefined where it may. */
export type RequestCheck = (headers: RequestHeaders) => Denial | undefined;

/** Refuses what a web page could send: another site's Origin, or another Host after DNS rebinding. */
export function loopbackCheck(port: number): RequestCheck {
  // Through URL, which leaves out port 80 as clients do.
  const own = LOOPBACK_NAMES.map((name) => new URL(`http://${name}:${port}`));
  const [hosts, origins] = [own.map(({ host }) => host), own.map(({ origin }) => origin)];
  return (headers) => {
    if (!hosts.includes(headers.get('host')?.toLowerCase() ?? '')) {
      return { status: 403, error: `The Host header must be 127.0.0.1:${port} or localhost:${port}.` };
    }
    const origin = headers.get('origin')?.toLowerCase();
    if (origin === undefined || origins.includes(origin)) return undefined;
    return { status: 403, error: 'Requests from other origins are refused.' };
  };
}

/** Takes a time that does not depend on how much of the token is right. */
function isToken(offered: Buffer, token: Buffer): boolean {
  const isAsLong = offered.length === token.length;
  return timingSafeEqual(isAsLong ? offered : token, token) && isAsLong;
}

/** Holds requests against the token as its file has it now. It is not for later ones, as a new token counts at once. */
export function tokenCheck(stateDir: string, kind: TokenKind): RequestCheck {
  const text = readToken(stateDir, kind);
  const token = text === undefined ? undefined : Buffer.from(text);
  return (headers) => {
    const offered = /^Bearer +(\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
    if (offered !== undefined && token && isToken(Buffer.from(offered), token)) return undefined;
    const error = `Send "Authorization: Bearer TOKEN". The ${kind}'s token is in the file named ${TOKEN_FILES[kind]} in the state folder.`;
    return { status: 401, error, headers: { 'WWW-Authenticate': 'Bearer realm="mcp-manager"' } };
  };
}

function asMiddleware(check: RequestCheck): MiddlewareHandler {
  return async (c, next) => {
    const denial = check(c.req.raw.headers);
    return denial ? c.json({ error: denial.error }, denial.status, denial.headers) : next();
  };
}

export function loopbackOnly(port: number): MiddlewareHandler {
  return asMiddleware(loopbackCheck(port));
}

export function requireToken(stateDir: string, kind: TokenKind): MiddlewareHandler {
  return asMiddleware((headers) => tokenCheck(stateDir, kind)(headers));
}
