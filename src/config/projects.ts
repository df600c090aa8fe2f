import { isAbsolute, relative, sep } from 'node:path';
import { parseDefinition } from '../core/definition.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { canonical, withoutTilde } from '../system/folders.ts';

/** Whether a folder is one of `projects` or lies below one, whatever links lead to either. Absent is everywhere. */
export function isInProjects(projects: readonly string[] | undefined, folder: string, userHome: string): boolean {
  const resolved = (path: string): string => canonical(withoutTilde(path, userHome));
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

/** Why a server is not offered in a folder, or undefined where it is. */
export function projectRefusal(projects: string[] | undefined, folder: string, userHome: string): string | undefined {
  if (isInProjects(projects, folder, userHome)) return undefined;
  return `it is meant for ${projects?.join(', ') || 'no project'}, not for ${folder}`;
}
