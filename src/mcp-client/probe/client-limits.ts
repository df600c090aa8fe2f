import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { NameLimit } from '../../diagnosis/tool-lint.ts';

const COMMON_LIMIT: NameLimit = { client: 'the usual model API', maxLength: 64 };

/** What a client's descriptor demands of the names of this server's tools. */
export function nameLimitsOf(client: ClientDescriptor | undefined, server: string): NameLimit[] {
  if (!client) return [COMMON_LIMIT];
  const { prefix = '', maxNameLength: maxLength, namePattern } = client.tools;
  const own = {
    client: client.id,
    prefix: prefix.replace('<server>', () => server),
    maxLength: maxLength ?? Number.POSITIVE_INFINITY,
    pattern: namePattern === undefined ? undefined : new RegExp(namePattern),
  };
  return maxLength === undefined ? [own, COMMON_LIMIT] : [own];
}

/** A warning, where one server alone has more tools than its client takes from all of them. */
export function tooManyTools(client: ClientDescriptor | undefined, amount: number): string[] {
  const maxCount = client?.tools.maxCount;
  if (maxCount === undefined || amount <= maxCount) return [];
  return [`It has ${amount} tools, and ${client?.name} takes about ${maxCount} in all. Hide some with "tools.deny".`];
}
