import { accessSync, constants, readFileSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { replaceFile } from './replace.ts';

function readCache(file: string, stamp: Buffer): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    return stamp.equals(bytes.subarray(-stamp.length)) ? bytes.subarray(0, -stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, stamp: Buffer, script: Script): void {
  try {
    accessSync(dirname(file), constants.W_OK);
    replaceFile(file, Buffer.concat([script.createCachedData(), stamp]), { mode: 0o644 });
  } catch {
    // An install that is read-only, or gone, compiles at each start.
  }
}

/** Compiles a bundle, or takes the code that its first run under this Node has left. */
export function compileCached(filename: string, source: string, { ino, size, ctimeMs, uid }: Stats): Script {
  // Beside the bundle, where only those can write who could replace the bundle itself.
  const file = `${filename}.node${Number.parseInt(process.versions.node, 10)}-${process.arch}.cache`;
  // V8 itself would take any source of the same length for the same.
  const stamp = Buffer.from(`\n${process.version} ${ino} ${size} ${ctimeMs}`);
  const cachedData = readCache(file, stamp);
  const script = new Script(source, { filename, cachedData });
  // Under sudo, the install's owner would be left with a file of root's.
  const isOwn = (process.getuid?.() ?? uid) === uid;
  // V8 compiles each function at its first call, so by then the cache gets just those that a start calls.
  if (isOwn && (!cachedData || script.cachedDataRejected)) setImmediate(writeCache, file, stamp, script);
  return script;
}
