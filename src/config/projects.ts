import { isAbsolute, relative, sep } from 'node:path';
import type { ConfiguredServer } from '../core/client-entries.ts';
import { parseDefinition } from '../core/definition.ts';
import type { InventoryEntry, ProjectLimits } from '../core/settings.ts';
import { canonical, withoutTilde } from '../system/folders.ts';

/** One spelling of a folder that the config names. */
export const resolvedFolder = (folder: string, userHome: string): string => canonical(withoutTilde(folder, userHome));

export const isSameFolder = (one: string, other: string, userHome: string): boolean =>
  relative(resolvedFolder(one, userHome), resolvedFolder(other, userHome)) === '';

/** Whether a folder is one of `projects` or lies below one, whatever links lead to either. Absent is everywhere. */
export function isInProjects(projects: readonly string[] | undefined, folder: string, userHome: string): boolean {
  const resolved = (path: string): string => resolvedFolder(path, userHome);
  const holdsFolder = (project: string): boolean => {
    const way = relative(project, resolved(folder));
    return isAbsolute(project) && !isAbsolute(way) && way.split(sep)[0] !== '..';
  };
  return projects === undefined || projects.map(resolved).some(holdsFolder);
}

/**
 * The `projects` that bind a server. Those of an entry with a command or URL are about that definition alone:
 * another project or client may have a server of its own under the same name.
 */
export function projectsOf(entry: InventoryEntry | undefined, runsInventory: boolean): string[] | undefined {
  return runsInventory || !parseDefinition(entry) ? entry?.projects : undefined;
}

/** The limits of every folder that holds this one, each with that folder. They all apply. */
export function limitsIn(
  entry: InventoryEntry | undefined,
  folder: string | null,
  userHome: string,
): [string, ProjectLimits][] {
  const all = folder === null ? [] : Object.entries(entry?.byProject ?? {});
  return all.filter(([project]) => isInProjects([project], folder ?? '', userHome));
}

/** The entry that is no server. Its `byProject` names the folders that get only the servers chosen for them. */
export const ALL_SERVERS = '*';

/** `ofAll` is the entry of `ALL_SERVERS`. */
export const optInFolders = (ofAll: InventoryEntry | undefined): string[] =>
  Object.entries(ofAll?.byProject ?? {}).flatMap(([folder, { enabled }]) => (enabled === false ? folder : []));

/** The key under which an entry has a folder's limits, or else the folder. */
export const projectKey = (entry: InventoryEntry | undefined, folder: string, userHome: string): string =>
  Object.keys(entry?.byProject ?? {}).find((key) => isSameFolder(key, folder, userHome)) ?? folder;

/** The key under which an entry has the lists of a project's own server. `owner` is null for any other server. */
export const ownToolsKey = (entry: InventoryEntry | undefined, owner: string | null, userHome: string) =>
  Object.keys(entry?.ownToolsIn ?? {}).find((key) => owner !== null && isSameFolder(key, owner, userHome));

/** An entry with the lists that bind the own server of the project `owner`. */
export function withOwnTools<Entry extends InventoryEntry | undefined>(
  entry: Entry,
  owner: string | null,
  userHome: string,
): Entry {
  const key = ownToolsKey(entry, owner, userHome);
  return key === undefined ? entry : { ...entry, tools: entry?.ownToolsIn?.[key] };
}

/** The project whose own server a client's entry starts. */
export const ownerOf = (server: ConfiguredServer | undefined): string | null =>
  server?.wrapper?.kind === 'inventory' ? null : (server?.project ?? null);

/** An entry as it is in force: off in each opt-in folder for which it was not chosen. */
export function entryInForce(
  entry: InventoryEntry | undefined,
  ofAll: InventoryEntry | undefined,
  userHome: string,
): InventoryEntry {
  const byProject = { ...entry?.byProject };
  const keys = optInFolders(ofAll).map((folder) => projectKey(entry, folder, userHome));
  for (const key of keys) byProject[key] = { enabled: false, ...byProject[key] };
  return keys.length > 0 ? { ...entry, byProject } : (entry ?? {});
}

/** Being chosen for a folder is no limit. */
export const hasFolderLimits = ({ byProject = {} }: InventoryEntry): boolean =>
  Object.values(byProject).some(({ enabled, disabledIn, tools }) => enabled === false || disabledIn || tools);
