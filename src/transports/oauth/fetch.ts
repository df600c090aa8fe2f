import type { FetchLike } from '@modelcontextprotocol/client';
import { fetch, type RequestInit } from 'undici';
import { oneLine, truncate } from '../../core/text.ts';
import type { Network } from '../net/network.ts';
import { faultText } from '../net/request.ts';

export const TIME_LIMIT_MS = 20_000;

/** For the SDK's OAuth helpers: through our proxy settings, and without the server's configured headers. */
export function oauthFetch(network: Network): FetchLike {
  return async (url, init) => {
    const reply = await fetch(url, {
      ...(init as RequestInit),
      redirect: 'manual',
      dispatcher: network.dispatcherFor(new URL(url)),
      signal: AbortSignal.timeout(TIME_LIMIT_MS),
    });
    // The SDK knows a response by its class, which is Node's and not undici's.
    return new Response(reply.body as ReadableStream | null, { status: reply.status, headers: [...reply.headers] });
  };
}

/** Why a step of OAuth failed, in one line. `fetch` keeps its reason in `cause`. */
export function reasonOf(error: unknown): string {
  const cause = error instanceof TypeError && error.cause ? error.cause : error;
  return truncate(oneLine(faultText(cause)), 400).replace(/\.$/, '');
}
