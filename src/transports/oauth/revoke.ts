import { assertSecureTokenEndpoint, selectClientAuthMethod } from '@modelcontextprotocol/client';
import { stringAt } from '../../core/json.ts';
import type { Network } from '../net/network.ts';
import { oauthFetch } from './fetch.ts';
import type { Login } from './store.ts';

/** Asks the issuer to void a login's tokens (RFC 7009). False where it offers no way, or refuses. */
export async function revoke(login: Login, network: Network): Promise<boolean> {
  const { metadata, client, accessToken, refreshToken } = login;
  const endpoint = stringAt(metadata, 'revocation_endpoint');
  if (endpoint === undefined) return false;
  const { client_id: id, client_secret: secret = '' } = client;
  const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
  const body = new URLSearchParams({ token: refreshToken ?? accessToken, client_id: id });
  if (method === 'client_secret_post') body.set('client_secret', secret);
  const headers = new Headers();
  if (method === 'client_secret_basic') headers.set('authorization', `Basic ${btoa(`${id}:${secret}`)}`);
  const reply = await oauthFetch(network)(assertSecureTokenEndpoint(endpoint), { method: 'POST', headers, body });
  return reply.ok;
}
