import { linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, UserError } from '../core/errors.ts';
import { readConfigText } from './text-file.ts';

export function tokenFile(home: string): string {
  return join(home, 'token');
}

/** The token that the dashboard and the gateway ask for, or undefined where there is none yet. */
export function readToken(home: string): string | undefined {
  return readConfigText(tokenFile(home))?.trim() || undefined;
}

/** The token, made on first use. Processes that race here all get the same one. */
export function ensureToken(home: string): string {
  const token = readToken(home) ?? createToken(home);
  if (token !== undefined && /^[\x21-\x7e]+$/.test(token)) return token;
  throw new UserError(`${tokenFile(home)} must hold one word of ASCII. Delete it, and a new token is made.`);
}

function createToken(home: string): string | undefined {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const draft = `${tokenFile(home)}.${crypto.randomUUID()}`;
  writeFileSync(draft, `${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex')}\n`, { mode: 0o600 });
  try {
    // A link appears whole or not at all, and never replaces the winner's.
    linkSync(draft, tokenFile(home));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
  return readToken(home);
}
