import { isAbsolute, relative, sep } from 'node:path';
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
