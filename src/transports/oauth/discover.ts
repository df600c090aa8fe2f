import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
} from '@modelcontextprotocol/client';
import { UserError } from '../../core/errors.ts';
import { request } from '../../protocol/message.ts';
import type { ServerAddress } from '../net/address.ts';
import type { Network } from '../net/network.ts';
import { POST_HEADERS, sendRequest } from '../net/request.ts';
import { oauthFetch, TIME_LIMIT_MS } from './fetch.ts';

/** Who grants access to a server, and what to ask them for. */
export interface Authority {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  resource: string;
  scope?: string;
}

/** Knocks without a token, in either transport's way. The result is the `WWW-Authenticate` of a 401, if one came. */
async function challengeOf(address: ServerAddress, network: Network): Promise<string | undefined> {
  const target = { url: address.url, headers: { ...address.headers, ...POST_HEADERS } };
  for (const knock of [{ method: 'POST', body: request('0', 'ping').bytes }, { method: 'GET' }] as const) {
    const reply = await sendRequest(network, { ...target, ...knock, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
    reply.body.destroy();
    if (reply.status === 401) return reply.headers['www-authenticate'] ?? '';
  }
  return undefined;
}

/** The server's name as RFC 8707 has it. The query stays out, since it may hold a key that is not the issuer's to see. */
function canonicalUrl({ origin, pathname }: URL): string {
  return pathname === '/' ? origin : origin + pathname;
}

export async function discoverAuthority(address: ServerAddress, network: Network): Promise<Authority> {
  const challenge = await challengeOf(address, network);
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(
    new Response(null, { headers: { 'www-authenticate': challenge ?? '' } }),
  );
  const found = await discoverOAuthServerInfo(address.url, { resourceMetadataUrl, fetchFn: oauthFetch(network) });
  const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata, resourceMetadata } = found;
  if (challenge === undefined && !metadata) throw new UserError('The server does not ask for a login.');

  const resource = resourceMetadata?.resource ?? canonicalUrl(address.url);
  if (!checkResourceAllowed({ requestedResource: address.url, configuredResource: resource })) {
    throw new UserError(`The server asks for a token that is meant for another one, ${resource}.`);
  }
  return { issuer, metadata, resource, scope: scope ?? resourceMetadata?.scopes_supported?.join(' ') };
}
