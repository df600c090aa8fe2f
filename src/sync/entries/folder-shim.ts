// A working directory for a client whose entries have none: a shell changes to it, and then starts the server.
import { isDeepStrictEqual } from 'node:util';
import { Declined } from '../engine/editor.ts';

const POSIX_SHIM = ['/bin/sh', '-c', 'cd "$0" && exec "$@"'];
const WINDOWS_SHIM = ['cmd', '/d', '/c', 'cd', '/d'];

export function inFolder(platform: string, folder: string, argv: readonly string[]): string[] {
  if (platform !== 'win32') return [...POSIX_SHIM, folder, ...argv];
  if ([folder, ...argv].some((word) => /[&|<>^%"()\r\n]/.test(word))) {
    throw new Declined('refused', 'Its client has no working directory, and cmd would misread the command.');
  }
  return [...WINDOWS_SHIM, folder, '&&', ...argv];
}

/** The reverse. `folder` is null for a command line without the shim. */
export function outOfFolder(argv: readonly string[]): { folder: string | null; argv: readonly string[] } {
  const startsWith = (shim: string[]): boolean => isDeepStrictEqual(argv.slice(0, shim.length), shim);
  if (startsWith(POSIX_SHIM) && argv.length > 4) return { folder: argv[3] ?? null, argv: argv.slice(4) };
  if (startsWith(WINDOWS_SHIM) && argv[6] === '&&') return { folder: argv[5] ?? null, argv: argv.slice(7) };
  return { folder: null, argv };
}
