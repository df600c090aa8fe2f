import { accessSync, constants, readFileSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { replaceFile } from './replace.ts';

/** V8 compiles each function at its first call, and the cache is to hold those that a start calls. */
const WARM_MS = 1000;

/** Beside the bundle, where only those can write who could replace the bundle itself. */
const cacheFileOf = (bundle: string): string =>
  `${bundle}.node${Number.parseInt(process.versions.node, 10)}-${process.arch}.cache`;

/** Ends a cache. V8 itself would take any source of the same length for the same. */
const stampOf = ({ ino, size, ctimeMs }: Stats): Buffer =>
  Buffer.from(`\n${process.version} ${ino} ${size} ${ctimeMs}`);

function readCache(file: string, stamp: Buffer): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    return stamp.equals(bytes.subarray(-stamp.length)) ? bytes.subarray(0, -stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function writeCacheOnceWarm(file: string, stamp: Buffer, script: Script): void {
  const write = (): void => {
    process.off('exit', write);
    try {
      accessSync(dirname(file), constants.W_OK);
      replaceFile(file, Buffer.concat([script.createCachedData(), stamp]), { mode: 0o644 });
    } catch {
      // An install that is read-only, or gone, compiles at each start.
    }
  };
  process.on('exit', write);
  setTimeout(write, WARM_MS).unref();
}

/** Compiles a bundle, or takes the code that its first run under this Node has left. `stats` are those of `source`. */
export function compileCached(filename: string, source: string, stats: Stats): Script {
  const [file, stamp] = [cacheFileOf(filename), stampOf(stats)];
  const cachedData = readCache(file, stamp);
  const script = new Script(source, { filename, cachedData });
  // Under sudo, the install's owner would be left with a file of root's.
  const isOwn = (process.getuid?.() ?? stats.uid) === stats.uid;
  if (isOwn && (!cachedData || script.cachedDataRejected)) writeCacheOnceWarm(file, stamp, script);
  return script;
}
