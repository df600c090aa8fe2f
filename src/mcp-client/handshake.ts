import manifest from '../../package.json' with { type: 'json' };
import { isObject, type JsonObject, stringAt, valueAt } from '../core/json.ts';
import { oneLine, truncate } from '../core/text.ts';
import { META } from '../protocol/methods.ts';
import { UNSUPPORTED_VERSION } from '../protocol/stateless-http.ts';
import { HANDSHAKE_VERSIONS, LATEST_HANDSHAKE_VERSION, STATELESS_VERSION } from '../protocol/versions.ts';
import type { Connection } from './connection.ts';
import { BadAnswer, NoAnswer, RpcError } from './failure.ts';

/** A server that has just refused one opening is up, and has no reason to be slow with the other. */
const SECOND_OPENING_MS = 5000;
const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';
const CLIENT_INFO = { name: 'mcp-manager', version: manifest.version };

const STATELESS_META = {
  [META.protocolVersion]: STATELESS_VERSION,
  [META.clientCapabilities]: {},
  [META.clientInfo]: CLIENT_INFO,
};

/** What a server says of itself when a connection opens. */
export interface Greeting {
  protocolVersion: string;
  serverInfo: { name: string; version: string | null } | null;
  capabilities: JsonObject;
  /** What every request must carry as `_meta`, in the era without a handshake. */
  meta?: JsonObject;
}

function greetingOf(result: JsonObject, protocolVersion: string, info: unknown): Greeting {
  const name = stringAt(info, 'name');
  return {
    protocolVersion,
    serverInfo: name === undefined ? null : { name, version: stringAt(info, 'version') ?? null },
    capabilities: isObject(result.capabilities) ? result.capabilities : {},
  };
}

export async function initialize(connection: Connection, signal: AbortSignal): Promise<Greeting> {
  const propose = (protocolVersion: string): Promise<JsonObject> =>
    connection.request('initialize', { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO }, signal);
  const result = await propose(LATEST_HANDSHAKE_VERSION).catch((error: unknown) => {
    // Most servers answer with their own version, but some refuse and list theirs.
    const supported = error instanceof RpcError && valueAt(error.data, 'supported');
    const older = HANDSHAKE_VERSIONS.slice(1).find(
      (version) => Array.isArray(supported) && supported.includes(version),
    );
    return older ? propose(older) : Promise.reject(error);
  });
  const version = stringAt(result, 'protocolVersion');
  if (version === undefined) throw new BadAnswer('The server answered initialize without a protocol version.');
  connection.notify('notifications/initialized');
  return greetingOf(result, version, result.serverInfo);
}

async function discover(connection: Connection, signal: AbortSignal): Promise<Greeting> {
  const result = await connection.request('server/discover', { _meta: STATELESS_META }, signal);
  const versions = Array.isArray(result.supportedVersions) ? result.supportedVersions : [];
  if (!versions.includes(STATELESS_VERSION)) {
    const named = truncate(oneLine(versions.filter((version) => typeof version === 'string').join(', ')), 200);
    throw new BadAnswer(`The server supports no protocol version that we know; it names ${named || 'none'}.`);
  }
  return { ...greetingOf(result, STATELESS_VERSION, valueAt(result, '_meta', SERVER_INFO)), meta: STATELESS_META };
}

/** Whether a server that failed `initialize` in this way may be one that has no handshake. */
export function mayBeStateless(error: unknown): boolean {
  return (
    error instanceof RpcError || (error instanceof NoAnswer && [400, 404, 405].includes(error.symptom.httpStatus ?? 0))
  );
}

/** The opening without a handshake. If it fails too, `refusal` is the error, unless that only blamed the era. */
export async function discoverAfter(refusal: unknown, connection: Connection, signal: AbortSignal): Promise<Greeting> {
  if (refusal instanceof RpcError && refusal.code === UNSUPPORTED_VERSION) return discover(connection, signal);
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), SECOND_OPENING_MS);
  return discover(connection, AbortSignal.any([signal, impatience.signal]))
    .catch(() => Promise.reject(refusal))
    .finally(() => clearTimeout(timer));
}
