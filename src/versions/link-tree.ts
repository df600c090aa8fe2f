// A program that copies a folder which npm installed into. Its arguments are that folder and the copy.
import { copyFileSync, linkSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isFile } from '../system/disk.ts';

/** npm writes its own records in place. Of a package, it replaces the whole folder. */
const RECORDS = ['package.json', 'package-lock.json', 'node_modules/.package-lock.json'];

function linkOrCopy(source: string, target: string): void {
  try {
    linkSync(source, target);
  } catch {
    copyFileSync(source, target);
  }
}

function linkTree(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else if (entry.isDirectory()) linkTree(source, target);
    else if (entry.isFile()) linkOrCopy(source, target);
  }
}

const [from = '', to = ''] = process.argv.slice(2);
linkTree(join(from, 'node_modules'), join(to, 'node_modules'));
for (const record of RECORDS.filter((path) => isFile(join(from, path)))) {
  rmSync(join(to, record), { force: true });
  copyFileSync(join(from, record), join(to, record));
}
