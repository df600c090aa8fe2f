import { isObject, stringAt, valueAt } from '../core/json.ts';
import { type HeaderParameter, headerParametersOf } from '../protocol/header-parameters.ts';
import { INVALID_PARAMS, METHOD_NOT_FOUND, type Message } from '../protocol/message.ts';
import { META, toolNameOf } from '../protocol/methods.ts';
import {
  decodeHeader,
  HEADER_MISMATCH,
  isStatelessError,
  subjectOf,
  UNSUPPORTED_VERSION,
} from '../protocol/stateless-http.ts';
import { HANDSHAKE_VERSIONS, STATELESS_VERSION } from '../protocol/versions.ts';
import { GatewayError, invalidRequest } from './errors.ts';
import type { RequestHeaders } from './http.ts';
import type { Post } from './incoming.ts';

// What revision 2026-07-28 asks of an HTTP server and not of a stdio one, so that it falls to the gateway.

/** One of these would lock the shared process to the other era, or set something for all its callers. */
const REMOVED_METHODS = new Set([
  'initialize',
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
]);

const metaOf = ({ body }: Message, key: string): unknown => valueAt(body, 'params', '_meta', key);

export function isStateless({ messages: [first], headers }: Post): boolean {
  if (metaOf(first, META.protocolVersion) !== undefined) return true;
  const version = headers.get('mcp-protocol-version');
  return first.method !== 'initialize' && version !== null && !HANDSHAKE_VERSIONS.includes(version);
}

function mismatch(header: string): GatewayError {
  return new GatewayError(400, HEADER_MISMATCH, `The ${header} header is missing or does not agree with the body.`);
}

export function checkStatelessPost({ messages: [message], isBatch, headers }: Post): void {
  if (isBatch || message.kind === 'response') {
    throw invalidRequest('Without a session, the body must be one request or notification.');
  }
  if (message.kind !== 'request') return;
  const version = metaOf(message, META.protocolVersion);
  if (typeof version !== 'string' || !isObject(metaOf(message, META.clientCapabilities))) {
    throw new GatewayError(
      400,
      INVALID_PARAMS,
      `params._meta needs ${META.protocolVersion} and ${META.clientCapabilities}.`,
    );
  }
  if (headers.get('mcp-protocol-version') !== version) throw mismatch('MCP-Protocol-Version');
  if (version !== STATELESS_VERSION) {
    const data = { supported: [STATELESS_VERSION], requested: version };
    throw new GatewayError(400, UNSUPPORTED_VERSION, 'This protocol version is not supported.', data);
  }
  if (headers.get('mcp-method') !== message.method) throw mismatch('Mcp-Method');
  const name = subjectOf(message);
  if (name !== undefined && decodeHeader(headers.get('mcp-name')) !== name) throw mismatch('Mcp-Name');
  if (REMOVED_METHODS.has(message.method)) {
    throw new GatewayError(404, METHOD_NOT_FOUND, `Revision ${version} has no method ${message.method}.`);
  }
}

export function statusOf(answer: Message): number {
  const code = valueAt(answer.body, 'error', 'code');
  if (code === METHOD_NOT_FOUND) return 404;
  return isStatelessError(code) ? 400 : 200;
}

function agrees(header: string | null, value: unknown): boolean {
  if (typeof value === 'number') return header !== null && header !== '' && Number(header) === value;
  return header === String(value);
}

/** Checks `Mcp-Param-*` headers against the arguments that they repeat, for tools whose listing has passed by. */
export class ParamHeaders {
  private readonly parameters = new Map<string | undefined, HeaderParameter[]>();

  learn(listing: Message): void {
    const tools = valueAt(listing.body, 'result', 'tools');
    for (const tool of Array.isArray(tools) ? tools : []) {
      // Marks that break the rules are the server's to judge, as is a value that is no scalar.
      this.parameters.set(stringAt(tool, 'name') ?? '', headerParametersOf(valueAt(tool, 'inputSchema')) ?? []);
    }
  }

  check(request: Message, headers: RequestHeaders): void {
    for (const { header, path } of this.parameters.get(toolNameOf(request)) ?? []) {
      const value = valueAt(request.body, 'params', 'arguments', ...path);
      if (value === undefined || typeof value === 'object') continue;
      if (!agrees(decodeHeader(headers.get(header)), value)) throw mismatch(header);
    }
  }
}
