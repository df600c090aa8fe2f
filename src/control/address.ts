import { chmodSync, lstatSync, mkdirSync, realpathSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { shortHash } from '../core/hash.ts';

/** Systems allow 104 to 108 bytes, and Node silently cuts the rest. */
const MAX_SOCKET_PATH_LENGTH = 100;
const MAX_FILE_NAME_LENGTH = '/4294967295-abcdefgh.sock'.length;

/** A relay's id begins with its pid. */
export function newRelayId(): string {
  return `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;
}

/** The folder with a file for each live relay. It follows from the state folder alone, as clients strip variables. */
export function registryFolder(stateDir: string, platform: NodeJS.Platform): string {
  const real = realpathSync(stateDir);
  const inStateDir = join(real, 'run');
  if (platform === 'win32' || Buffer.byteLength(inStateDir) + MAX_FILE_NAME_LENGTH <= MAX_SOCKET_PATH_LENGTH)
    return inStateDir;
  return `/tmp/mcp-manager-${process.getuid?.()}-${shortHash(real)}`;
}

/** Refuses a folder that someone else could have filled, as anyone may make one in /tmp. */
export function assertPrivate(folder: string, platform: NodeJS.Platform): void {
  const stats = lstatSync(folder);
  if (platform !== 'win32' && (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)) {
    throw new UserError(`${folder} must be a folder that only you can open.`);
  }
}

export function prepareRegistry(stateDir: string, platform: NodeJS.Platform): string {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const folder = registryFolder(stateDir, platform);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  assertPrivate(folder, platform);
  return folder;
}

export interface RelayAddress {
  /** Its file in the registry: the socket itself, or on Windows an empty marker. */
  file: string;
  endpoint: string;
}

export function relayAddress(folder: string, relay: string, platform: NodeJS.Platform): RelayAddress {
  const file = join(folder, `${relay}.sock`);
  return { file, endpoint: platform === 'win32' ? `\\\\.\\pipe\\mcp-manager-${relay}` : file };
}

/** For a socket that has just begun to listen. */
export function register({ file, endpoint }: RelayAddress): void {
  if (endpoint !== file) writeFileSync(file, '');
  chmodSync(file, 0o600);
}

export function unregister(file: string): void {
  try {
    unlinkSync(file);
  } catch {
    // It is gone already, or the folder is read-only. A file that nobody listens on does no harm.
  }
}
