import type { ServerIdentity, ServerSelector } from '../../../src/core/servers.ts';

export function selectorOf({ name, client, project }: ServerIdentity): ServerSelector {
  return { name, client: client ?? undefined, project: project ?? undefined };
}
