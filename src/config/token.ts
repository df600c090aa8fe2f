import { linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, UserError } from '../core/errors.ts';
import { readConfigText } from '../system/text-file.ts';

/** Clients hold the gateway's token. The dashboard can run commands, so it has one of its own. */
export const TOKEN_FILES = { gateway: 'token', dashboard: 'dashboard-token' } as const;
export type TokenKind = keyof typeof TOKEN_FILES;

/** Undefined where there is none yet. */
export function readToken(stateDir: string, kind: TokenKind = 'gateway'): string | undefined {
  return readConfigText(join(stateDir, TOKEN_FILES[kind]))?.trim() || undefined;
}

/** The token, made on first use. Processes that race here all get the same one. */
export function ensureToken(stateDir: string, kind: TokenKind = 'gateway'): string {
  const token = readToken(stateDir, kind) ?? createToken(stateDir, kind);
  if (token !== undefined && /^[\x21-\x7e]+$/.test(token)) return token;
  const file = join(stateDir, TOKEN_FILES[kind]);
  throw new UserError(`${file} must hold one word of ASCII. Delete it, and a new token is made.`);
}

function createToken(stateDir: string, kind: TokenKind): string | undefined {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const file = join(stateDir, TOKEN_FILES[kind]);
  const draft = `${file}.${crypto.randomUUID()}`;
  writeFileSync(draft, `${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex')}\n`, { mode: 0o600 });
  try {
    // A link appears whole or not at all, and never replaces the winner's.
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
  return readToken(stateDir, kind);
}
