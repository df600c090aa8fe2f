import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { attempt } from '../../core/attempt.ts';
import { MAX_CONFIG_BYTES } from '../../core/limits.ts';
import { statOf } from '../../system/disk.ts';

/** A larger copy would show in an idle relay's memory. */
const MAX_COPIED_BYTES = 128 * 1024;

/** A large file is held open instead. That keeps its content when it is replaced, though not when it is overwritten. */
type Kept = Buffer | { descriptor: number };

function keep(file: string): Kept | undefined {
  const stats = statOf(file);
  if (!stats?.isFile() || stats.size > MAX_CONFIG_BYTES) return undefined;
  // On Windows an open file cannot be replaced, and its client must be able to.
  const copies = stats.size <= MAX_COPIED_BYTES || process.platform === 'win32';
  // A file that we cannot read held no entry for the client either.
  return attempt(() => (copies ? readFileSync(file) : { descriptor: openSync(file, 'r') }));
}

function bytesOf(kept: Kept): Buffer {
  if (Buffer.isBuffer(kept)) return kept;
  const bytes = Buffer.alloc(Math.min(fstatSync(kept.descriptor).size, MAX_CONFIG_BYTES));
  return bytes.subarray(0, readSync(kept.descriptor, bytes, 0, bytes.length, 0));
}

/** Files as they were at one moment, unparsed. They may hold secrets, so they are kept in memory only. */
export class FileSnapshot {
  private readonly kept = new Map<string, Kept>();

  constructor(files: readonly string[]) {
    for (const file of files) {
      const kept = keep(file);
      if (kept) this.kept.set(file, kept);
    }
  }

  /** Copies the files that were only held open. False where there were none. */
  copyLargeFiles(): boolean {
    if ([...this.kept.values()].every(Buffer.isBuffer)) return false;
    const contents = this.contents();
    this.release();
    for (const [file, bytes] of contents) this.kept.set(file, bytes);
    return true;
  }

  contents(): Map<string, Buffer> {
    return new Map([...this.kept].map(([file, kept]) => [file, bytesOf(kept)]));
  }

  /** Those of the names that stand as a key somewhere, in JSON, TOML or YAML. */
  keysAmong(names: readonly string[]): string[] {
    if (names.length === 0) return [];
    const choices = names.map((name) => name.replace(/\W/g, '\\$&')).join('|');
    const key = new RegExp(`\\b(?:${choices})(?=["']?[ \\t]{0,40}[:=])`, 'g');
    return [...new Set([...this.contents().values()].flatMap((bytes) => bytes.toString('latin1').match(key) ?? []))];
  }

  release(): void {
    for (const kept of this.kept.values()) if (!Buffer.isBuffer(kept)) closeSync(kept.descriptor);
    this.kept.clear();
  }
}
