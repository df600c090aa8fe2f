import { randomUUID } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { readToken } from '../../../src/config/token.ts';
import { requireToken } from '../../../src/gateway/guard.ts';
import {
  BROWSER_HEADER,
  CHALLENGE_HEADER,
  NONCE_HEADER,
  PROOF_HEADER,
  SIGNATURE_HEADER,
  signed,
  signingKey,
} from '../../shared/proof.ts';
import type { Grants } from './grants.ts';

const NONCE_LIFE_MS = 60_000;

/** Lets in a browser that is unlocked, and a program that sends the dashboard's token. */
export class Gate {
  /** Each counts once, and only with this holder of the port. So a signature cannot be made ahead, or used again. */
  private readonly nonces = new Set<string>();

  constructor(private readonly grants: Grants) {}

  readonly answerChallenge: MiddlewareHandler = async (c, next) => {
    const [text, browser] = [c.req.header(CHALLENGE_HEADER), c.req.header(BROWSER_HEADER)];
    if (text === undefined) return next();
    const { stateDir, port } = this.grants;
    const secret = browser === undefined ? readToken(stateDir, 'dashboard') : this.grants.secretOf(browser);
    if (secret === undefined) return c.body(null, 204);
    c.header(PROOF_HEADER, await signed(await signingKey(secret), 'holder', port, text));
    if (browser !== undefined) c.header(NONCE_HEADER, this.newNonce());
    return c.body(null, 204);
  };

  readonly admit: MiddlewareHandler = async (c, next) => {
    const [browser, nonce = ''] = [c.req.header(BROWSER_HEADER), c.req.header(NONCE_HEADER)];
    const { stateDir, port } = this.grants;
    if (browser === undefined) return requireToken(stateDir, 'dashboard')(c, next);
    // A wrong guess spends the nonce too, so the time that the comparison takes tells nothing of use.
    const secret = this.nonces.delete(nonce) ? this.grants.secretOf(browser) : undefined;
    const expected = secret && (await signed(await signingKey(secret), 'browser', port, nonce));
    if (expected && c.req.header(SIGNATURE_HEADER) === expected) return next();
    return c.json({ error: 'The manager did not accept this browser’s signature.' }, 401);
  };

  private newNonce(): string {
    const nonce = randomUUID();
    this.nonces.add(nonce);
    setTimeout(() => this.nonces.delete(nonce), NONCE_LIFE_MS).unref();
    return nonce;
  }
}
