import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { readToken, TOKEN_FILES, type TokenKind } from '../config/token.ts';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

/** Refuses what a web page could send: another site's Origin, or another Host after DNS rebinding. */
export function loopbackOnly(port: number): MiddlewareHandler {
  // Through URL, which leaves out port 80 as clients do.
  const own = LOOPBACK_NAMES.map((name) => new URL(`http://${name}:${port}`));
  return async (c, next) => {
    const host = c.req.header('host')?.toLowerCase();
    const origin = c.req.header('origin')?.toLowerCase();
    if (!own.some((url) => url.host === host)) {
      return c.json({ error: `The Host header must be 127.0.0.1:${port} or localhost:${port}.` }, 403);
    }
    if (origin !== undefined && !own.some((url) => url.origin === origin)) {
      return c.json({ error: 'Requests from other origins are refused.' }, 403);
    }
    return next();
  };
}

// Digests have one length, which a comparison in constant time needs.
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Whether an Authorization header holds the token. The file is read each time, so a new token counts at once. */
function carriesToken(authorization: string | undefined, stateDir: string, kind: TokenKind): boolean {
  const offered = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  const token = readToken(stateDir, kind);
  return offered !== undefined && token !== undefined && timingSafeEqual(digest(offered), digest(token));
}

export function requireToken(stateDir: string, kind: TokenKind): MiddlewareHandler {
  return async (c, next) => {
    if (carriesToken(c.req.header('authorization'), stateDir, kind)) return next();
    const error = `Send "Authorization: Bearer TOKEN". The ${kind}'s token is in the file named ${TOKEN_FILES[kind]} in the state folder.`;
    return c.json({ error }, 401, { 'WWW-Authenticate': 'Bearer realm="mcp-manager"' });
  };
}
