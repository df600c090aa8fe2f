import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import type { ConfiguredServer } from '../core/client-entries.ts';

/** Why a folder's limits may not reach this entry's relay. Undefined where it is certain to know its project. */
export function doubtOfProject(client: ClientDescriptor | undefined, server: ConfiguredServer): string | undefined {
  const { projectVariable, directory } = client?.environment ?? {};
  if (projectVariable !== undefined || (directory === 'project' && server.cwd === null)) return undefined;
  const name = client?.name ?? server.client;
  return directory === 'root'
    ? `${name} has no project folder, so a folder's limits do not hold in it.`
    : `A folder's limits hold in ${name} only where it names that folder as a root, or starts its servers there.`;
}
