import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, normalize, sep } from 'node:path';
import type { Machine } from '../core/machine.ts';

/** One path for each file or folder, whatever links lead to it. */
export function canonical(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : normalize(path);
}

/** One spelling of a folder, without a look at the disk. Windows' clients write `C:/x`, `c:\x` and `C:\x` for the same. */
export function nativePath(path: string): string {
  if (process.platform !== 'win32') return path;
  return path.replaceAll('/', sep).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** The folders whose project files apply in the working directory, outermost first: from its repository's root down. */
export function currentProjects({ cwd, userHome }: Machine): string[] {
  const start = canonical(cwd);
  const folders: string[] = [];
  for (let folder = start; folder !== dirname(folder) && folder !== userHome; folder = dirname(folder)) {
    folders.unshift(folder);
    if (existsSync(join(folder, '.git'))) return folders;
  }
  return [start];
}

/** Whether a path is a folder or lies below it, without resolving links. */
export function isWithin(path: string, folder: string): boolean {
  return (path + sep).startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A leading `~` as a shell would read it, since that is where such paths are copied from. */
export const withoutTilde = (path: string, userHome: string): string => path.replace(/^~(?=$|[\\/])/, () => userHome);
