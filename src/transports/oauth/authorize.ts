import {
  assertSecureTokenEndpoint,
  computeScopeUnion,
  exchangeAuthorization,
  type FetchLike,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { UserError } from '../../core/errors.ts';
import type { ServerAddress } from '../net/address.ts';
import type { Network } from '../net/network.ts';
import { type Callback, listenForCallback } from './callback.ts';
import { type ClientOptions, checkMetadataUrl, chooseClient } from './client.ts';
import { type Authority, discoverAuthority } from './discover.ts';
import { oauthFetch } from './fetch.ts';
import { type Login, tokensOf } from './store.ts';

export interface AuthorizeOptions extends ClientOptions {
  /** Asked for on top of what the server names. */
  scope?: string;
  port?: number;
  /** Asks for the consent page, without which some issuers give no refresh token. */
  consent?: boolean;
  /** The user knows that the issuer checks PKCE, though its metadata does not say so. */
  assumePkce?: boolean;
  /** Shows the user the page on which to log in. */
  present(link: URL): Promise<void>;
}

/** An issuer that lacks PKCE ignores the challenge in silence, and then any program that sees the code can redeem it. */
function checkPkce({ issuer, metadata }: Authority, assumed = false): void {
  const methods = metadata?.code_challenge_methods_supported;
  if (methods?.includes('S256') ?? assumed) return;
  const risk = 'which keeps a stolen login code from being used';
  if (methods) throw new UserError(`${issuer} does not support PKCE with S256, ${risk}.`);
  const remedy =
    'Ask its operator to publish code_challenge_methods_supported, or add --assume-pkce if you know that it checks S256.';
  throw new UserError(`${issuer} does not say that it supports PKCE, ${risk}. ${remedy}`);
}

function scopeToAsk({ scope, metadata }: Authority, more: string | undefined): string | undefined {
  const asked = computeScopeUnion(scope, more);
  // Some issuers give a refresh token only for this scope.
  const offline = asked && metadata?.scopes_supported?.includes('offline_access');
  return offline ? computeScopeUnion(asked, 'offline_access') : asked;
}

/** The link comes from the server, and goes to a program that would open any kind of URL. */
function checkLink(link: URL): void {
  if (!/^https?:$/.test(link.protocol))
    throw new UserError(`The login page is no web page but a ${link.protocol} URL.`);
  assertSecureTokenEndpoint(link);
}

function codeIn(query: URLSearchParams, { metadata }: Authority): string {
  // First, since another issuer's error text is not to be believed either.
  validateAuthorizationResponseIssuer({
    iss: query.get('iss') ?? undefined,
    expectedIssuer: metadata?.issuer,
    issParameterSupported: metadata?.authorization_response_iss_parameter_supported === true,
  });
  const code = query.get('code');
  if (code) return code;
  const said = [query.get('error') ?? 'no code came back', query.get('error_description')].filter(Boolean);
  throw new UserError(`Access was not granted: ${said.join(', ')}.`);
}

async function runFlow(
  authority: Authority,
  callback: Callback,
  options: AuthorizeOptions,
  fetchFn: FetchLike,
): Promise<Omit<Login, 'name'>> {
  const { issuer, metadata, resource, scope } = authority;
  const { url, state } = callback;
  const client = await chooseClient(authority, options, url, fetchFn);
  const common = { metadata, clientInformation: client, resource };
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
    ...common,
    redirectUrl: url,
    scope,
    state,
    // A forced consent page shuts out users whose administrator consents for them.
    skipOfflineAccessConsentPrompt: true,
  });
  if (options.consent) authorizationUrl.searchParams.set('prompt', 'consent');
  checkLink(authorizationUrl);
  await options.present(authorizationUrl);
  const query = await callback.visit();
  const granted = await exchangeAuthorization(issuer, {
    ...common,
    authorizationCode: codeIn(query, authority),
    iss: query.get('iss') ?? undefined,
    codeVerifier,
    redirectUri: url,
    fetchFn,
  });
  return { ...authority, scope: granted.scope ?? scope, client, ...tokensOf(granted) };
}

/** The authorization code flow with PKCE, from discovery to tokens. */
export async function authorize(
  address: ServerAddress,
  network: Network,
  options: AuthorizeOptions,
): Promise<Omit<Login, 'name'>> {
  if (options.clientMetadataUrl !== undefined) checkMetadataUrl(options.clientMetadataUrl);
  const authority = await discoverAuthority(address, network);
  checkPkce(authority, options.assumePkce);
  const scope = scopeToAsk(authority, options.scope);
  const callback = await listenForCallback(options.port ?? 0);
  return runFlow({ ...authority, scope }, callback, options, oauthFetch(network)).finally(callback.close);
}
