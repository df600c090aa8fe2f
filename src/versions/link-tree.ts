import { copyFile, link, mkdir, readdir, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';

/** npm writes its own records in place. Of a package, it replaces the whole folder. */
const REWRITTEN = /^\.?package(?:-lock)?\.json$/;

/** Copies a folder that npm installed into. Files are hard links where they can be, and so take no room until npm drops its own. */
export async function linkTree(from: string, to: string, depth = 0): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink()) await symlink(await readlink(source), target);
    else if (entry.isDirectory()) await linkTree(source, target, depth + 1);
    else if (depth <= 1 && REWRITTEN.test(entry.name)) await copyFile(source, target);
    else if (entry.isFile()) await link(source, target).catch(() => copyFile(source, target));
  }
}
