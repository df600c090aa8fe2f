import { isObject, valueAt } from '../../core/json.ts';
import { sourceAt } from '../../core/json-spans.ts';
import type { Message } from '../../protocol/message.ts';
import { listKindOf } from '../../protocol/methods.ts';
import { haveSameItems, itemsOf } from '../lists/listing.ts';

/** Capabilities under which a server does nothing until it is asked. */
const ON_REQUEST = new Set(['tools', 'prompts', 'resources', 'completions', 'logging', 'tasks']);
const EXTENSIONS_ON_REQUEST = new Set(['io.modelcontextprotocol/ui', 'io.modelcontextprotocol/tasks']);

const keysOf = (value: unknown): string[] => (isObject(value) ? Object.keys(value) : []);

/** Any other capability, such as `claude/channel`, may mean that the server speaks first, and no call would start it. */
function waitsToBeAsked(capabilities: unknown): boolean {
  const isPassive = (name: string): boolean =>
    name === 'experimental' || name === 'extensions'
      ? keysOf(valueAt(capabilities, name)).every((key) => EXTENSIONS_ON_REQUEST.has(key))
      : ON_REQUEST.has(name);
  const offersSomething = ['tools', 'prompts', 'resources'].some((name) => valueAt(capabilities, name));
  return offersSomething && keysOf(capabilities).every(isPassive);
}

/** Whether the same server, started in the same way, can be expected to give this answer again. */
export function isCacheable(method: string, response: Message, hasFixedResources: boolean): boolean {
  if ('error' in response.body) return true;
  const kind = listKindOf(method);
  if (!kind) return waitsToBeAsked(valueAt(response.body, 'result', 'capabilities'));
  // Resources are the world's files and tables, and no capability tells the fixed ones from those that change.
  if (method === 'resources/list') return hasFixedResources;
  // Tools that come later would never come, as there is no call to start the server.
  return method !== 'tools/list' || itemsOf(response, kind).length > 0;
}

/** Whether two answers to one request tell the client the same. */
export function agree(method: string, one: Message, other: Message): boolean {
  const kind = listKindOf(method);
  if (kind) return haveSameItems(one, other, kind);
  return ['protocolVersion', 'supportedVersions', 'capabilities', 'instructions'].every(
    (key) => sourceAt(one.bytes.toString(), ['result', key]) === sourceAt(other.bytes.toString(), ['result', key]),
  );
}
