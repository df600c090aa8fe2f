import { copyFile, link, mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { isFile } from '../system/disk.ts';

/** npm writes its own records in place. Of a package, it replaces the whole folder. */
const RECORDS = ['package.json', 'package-lock.json', 'node_modules/.package-lock.json'];

async function linkTree(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink()) await symlink(await readlink(source), target);
    else if (entry.isDirectory()) await linkTree(source, target);
    else if (entry.isFile()) await link(source, target).catch(() => copyFile(source, target));
  }
}

/** Copies a folder that npm installed into. Files are hard links where they can be, and so take no room until npm drops its own. */
export async function linkInstall(from: string, to: string): Promise<void> {
  await linkTree(join(from, 'node_modules'), join(to, 'node_modules'));
  for (const record of RECORDS.filter((path) => isFile(join(from, path)))) {
    await rm(join(to, record), { force: true });
    await copyFile(join(from, record), join(to, record));
  }
}
