// What a file has besides a config's text, each read and written as text, so that one history can take it back.
import { chmodSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { attempt } from '../core/attempt.ts';
import { rename, replaceFile, stagingPath } from '../system/replace.ts';
import { attributesOn } from './attributes/index.ts';
import type { FileChange, FileChangeRequest } from './change.ts';
import { lineEndsOf, withLineEnds } from './line-ends.ts';

/**
 * `mode` is in octal, and `link` is a link's target. `bytes` is the content in any encoding, a character for each byte.
 * It would put a file's words into the history, so only what earlier versions recorded still names it.
 */
export const FILE_PARTS = ['bytes', 'line ends', 'mode', 'link'] as const;
export type FilePart = (typeof FILE_PARTS)[number];

const PARTS: Record<FilePart, { read(file: string): string; write(file: string, text: string): void }> = {
  bytes: {
    read: (file) => readFileSync(file, 'latin1'),
    write: (file, text) =>
      void replaceFile(file, Buffer.from(text, 'latin1'), { attributes: attributesOn(process.platform) }),
  },
  'line ends': {
    read: (file) => lineEndsOf(PARTS.bytes.read(file)),
    write: (file, ends) => PARTS.bytes.write(file, withLineEnds(PARTS.bytes.read(file), ends)),
  },
  mode: {
    read: (file) => (statSync(file).mode & 0o7777).toString(8),
    write: (file, text) => chmodSync(file, Number.parseInt(text, 8)),
  },
  link: {
    read: (file) => readlinkSync(file),
    write(file, target) {
      const staged = stagingPath(file);
      symlinkSync(target, staged);
      rename(staged, file);
    },
  },
};

/** Previews the edit or, with `write`, makes it. A part that is gone is not made anew. */
export function changePart(file: string, part: FilePart, edit: FileChangeRequest['edit'], write: boolean): FileChange {
  const before = attempt(() => PARTS[part].read(file));
  const edited = edit(before);
  const after = before === undefined ? before : (edited ?? before);
  const changed = after !== before;
  if (write && changed && after !== undefined) PARTS[part].write(file, after);
  return { file, before, after, changed, backup: null };
}
