import { attempt } from '../../core/attempt.ts';
import { nativeFunction } from './api.ts';

const shortPathName = nativeFunction('kernel32.dll', 'uint32_t GetShortPathNameW(str16, void *, uint32_t)');
const MAX_LENGTH = 1024;

/**
 * The path with the 8.3 names of its folders, as far as the last that has a space, where the disk keeps such names. A
 * program's path must need no quotes: `cmd /C` drops the first and last of several, and PowerShell takes it for text.
 */
export function withoutSpaces(path: string): string {
  const [, folder, rest] = /^(.*\s[^\\]*)(\\.*)$/.exec(path) ?? [];
  if (process.platform !== 'win32' || folder === undefined) return path;
  const name = Buffer.alloc(2 * MAX_LENGTH);
  const length = attempt(() => shortPathName(folder, name, MAX_LENGTH)) ?? 0;
  return length > 0 && length < MAX_LENGTH ? name.toString('utf16le', 0, 2 * length) + rest : path;
}
