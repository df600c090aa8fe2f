import { isObject, type JsonObject, stringAt, valueAt } from '../core/json.ts';
import { errorResponse, METHOD_NOT_FOUND, type Message, resultResponse, SERVER_UNAVAILABLE } from './message.ts';
import { type ListKind, listKindOf, statelessMeta } from './methods.ts';
import { HANDSHAKE_VERSIONS, LATEST_HANDSHAKE_VERSION } from './versions.ts';

// The answers that we give in a server's place.

function complete(request: Message, result: JsonObject, stateless: JsonObject = {}): Message {
  return resultResponse(
    request.id,
    statelessMeta(request) ? { ...result, resultType: 'complete', ...stateless } : result,
  );
}

export function emptyResult(request: Message): Message {
  return complete(request, {});
}

export function emptyList(request: Message, { key }: ListKind): Message {
  return complete(request, { [key]: [] }, { ttlMs: 0, cacheScope: 'private' });
}

/** A tool's failure is a result, since clients show those to the model. The only result of a call made as a task is that task. */
export function refusal(request: Message, text: string, data?: JsonObject): Message {
  const isTask = isObject(valueAt(request.body, 'params', 'task')) && !statelessMeta(request);
  if (request.method === 'tools/call' && !isTask)
    return complete(request, { content: [{ type: 'text', text }], isError: true });
  return errorResponse(request.id, SERVER_UNAVAILABLE, text, data);
}

/** Sends a client on to the handshake, which every server of the older era and most of the newer accept. */
export function noDiscovery(request: Message, whyDown?: string): Message {
  const data = whyDown === undefined ? undefined : { serverDown: true };
  return errorResponse(request.id, METHOD_NOT_FOUND, whyDown ?? 'Method not found', data);
}

/** It offers every list, as the real server's capabilities cannot be announced later. */
export function improvisedGreeting(request: Message, name: string, instructions: string): Message {
  const wanted = stringAt(request.body, 'params', 'protocolVersion') ?? '';
  return resultResponse(request.id, {
    protocolVersion: HANDSHAKE_VERSIONS.includes(wanted) ? wanted : LATEST_HANDSHAKE_VERSION,
    capabilities: { tools: { listChanged: true }, prompts: { listChanged: true }, resources: { listChanged: true } },
    serverInfo: { name, version: 'unavailable' },
    instructions,
  });
}

/** The answer for a server that is not to run: it lists nothing and does nothing. */
export function whileOff(request: Message, reason: string): Message {
  const kind = listKindOf(request.method);
  if (kind) return emptyList(request, kind);
  return request.method === 'ping' ? emptyResult(request) : refusal(request, `[mcp-manager] ${reason}`);
}
