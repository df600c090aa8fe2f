import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import type { CallBody, Message } from './message.ts';

export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export type ListCapability = 'tools' | 'prompts' | 'resources';

export interface ListKind {
  method: string;
  /** The result's member that holds the items. */
  key: string;
  capability: ListCapability;
}

export const TOOLS_LIST: ListKind = { method: 'tools/list', key: 'tools', capability: 'tools' };

export const LIST_KINDS: readonly ListKind[] = [
  TOOLS_LIST,
  { method: 'prompts/list', key: 'prompts', capability: 'prompts' },
  { method: 'resources/list', key: 'resources', capability: 'resources' },
  { method: 'resources/templates/list', key: 'resourceTemplates', capability: 'resources' },
];

const LISTS_BY_METHOD = new Map(LIST_KINDS.map((kind) => [kind.method, kind]));

export function listKindOf(method: string): ListKind | undefined {
  return LISTS_BY_METHOD.get(method);
}

/** The request that begins a connection, in the era with a handshake and in the one without. */
export function isOpening(method: string): boolean {
  return method === 'initialize' || method === 'server/discover';
}

const HOUSEKEEPING = new Set([
  'initialize',
  'server/discover',
  'ping',
  'logging/setLevel',
  'subscriptions/listen',
  ...LISTS_BY_METHOD.keys(),
]);

/** A request for the server's real work, as against what clients send on their own to set up a connection. */
export function isRealRequest(method: string): boolean {
  return !HOUSEKEEPING.has(method);
}

/** A server that owes answers only to these is idle. */
const EFFORTLESS = new Set(['ping', 'server/discover', 'subscriptions/listen']);

export const isWorkMethod = (method: string): boolean => !EFFORTLESS.has(method);

/** From the most verbose. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

const READS = new Set([
  'resources/read',
  'prompts/get',
  'completion/complete',
  'resources/subscribe',
  'resources/unsubscribe',
]);

/** Whether running it twice does no harm, whatever the server. */
export function isRepeatable(method: string): boolean {
  return HOUSEKEEPING.has(method) || READS.has(method);
}

export function toolNameOf(request: Message): string | undefined {
  const name = (request.body as CallBody).params?.name;
  return request.method === 'tools/call' && typeof name === 'string' ? name : undefined;
}

/** What a request of the stateless era says about its client; undefined in the era with a handshake. */
export function statelessMeta(request: Message): JsonObject | undefined {
  const meta = valueAt(request.body, 'params', '_meta');
  if (!isObject(meta) || typeof meta[META.protocolVersion] !== 'string') return undefined;
  return Object.fromEntries(
    [META.protocolVersion, META.clientCapabilities, META.clientInfo].map((key) => [key, meta[key]]),
  );
}
