import { parseDefinition } from '../core/definition.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { isInProjects, isSameFolder, limitsIn, projectsOf } from './projects.ts';

/**
 * Whether our config switches a client's relay off. The `enabled` of an entry with a command or URL is about that
 * definition alone: a client may have a server of its own under the same name.
 */
export function isSwitchedOff(
  entry: InventoryEntry | undefined,
  client: string | null,
  runsInventory: boolean,
): boolean {
  if (entry?.enabled === false && (runsInventory || !parseDefinition(entry))) return true;
  return client !== null && entry?.disabledIn?.includes(client) === true;
}

/** Whether `enabled` and `disabledIn` leave a client's entry alone. `owner` is the project whose own entry it is. */
export const isExcepted = (entry: InventoryEntry | undefined, owner: string | null, userHome: string): boolean =>
  owner !== null && entry?.exceptOwnIn?.some((folder) => isSameFolder(folder, owner, userHome)) === true;

/** Why a folder does not get a server, by its `projects` or `byProject`. Undefined where it does. */
export function reasonOffIn(
  entry: InventoryEntry | undefined,
  { client, project }: { client: string | null; project: string },
  runsInventory: boolean,
  userHome: string,
): string | undefined {
  const projects = projectsOf(entry, runsInventory);
  if (!isInProjects(projects, project, userHome))
    return `it is meant for ${projects?.join(', ') || 'no project'}, not for ${project}`;
  const [folder] = limitsIn(entry, project, userHome).find(([, limits]) => isSwitchedOff(limits, client, true)) ?? [];
  return folder && `it is switched off in ${folder}`;
}
