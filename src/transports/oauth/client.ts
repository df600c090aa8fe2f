import { type FetchLike, type OAuthClientInformation, registerClient } from '@modelcontextprotocol/client';
import { UserError } from '../../core/errors.ts';
import type { Authority } from './discover.ts';
import { reasonOf } from './fetch.ts';

export interface ClientOptions {
  /** A client that was registered by hand. */
  client?: OAuthClientInformation;
  /** Where the user hosts a client ID metadata document. The issuer reads it; we never do. */
  clientMetadataUrl?: string;
}

/** Throws for a URL that no issuer would take as a client id. */
export function checkMetadataUrl(written: string): void {
  const url = URL.parse(written);
  if (url?.protocol === 'https:' && url.pathname !== '/' && !(url.hash || url.username || url.password)) return;
  throw new UserError('--client-metadata-url takes an https:// URL with a path, and without a fragment or a password.');
}

const readsDocuments = ({ metadata }: Authority): boolean => metadata?.client_id_metadata_document_supported === true;

function register(authority: Authority, redirectUrl: string, fetchFn: FetchLike): Promise<OAuthClientInformation> {
  const { issuer, metadata, scope } = authority;
  const clientMetadata = {
    client_name: 'mcp-manager',
    application_type: 'native',
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: metadata?.token_endpoint_auth_methods_supported?.includes('none') ? 'none' : undefined,
  };
  return registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }).catch((error) => {
    const remedy = readsDocuments(authority)
      ? 'Host a client ID metadata document and give --client-metadata-url, or register a client and give --client-id.'
      : "Register a client there yourself and give --client-id, or put a token in the entry's headers.";
    throw new UserError(`${issuer} did not register mcp-manager as a client: ${reasonOf(error)}. ${remedy}`);
  });
}

/** Who we are to the issuer, in the protocol's order: a known client, a metadata document, a new registration. */
export async function chooseClient(
  authority: Authority,
  { client, clientMetadataUrl }: ClientOptions,
  redirectUrl: string,
  fetchFn: FetchLike,
): Promise<OAuthClientInformation> {
  if (client) return client;
  if (clientMetadataUrl !== undefined && readsDocuments(authority)) return { client_id: clientMetadataUrl };
  return register(authority, redirectUrl, fetchFn);
}
