import { spawnSync } from 'node:child_process';
import { installedProgram } from '../system/search-path.ts';

const COPY_WAIT_MS = 10_000;

/**
 * Gives a file's replacement its ACL and extended attributes, for which Node has no call. Without its ACL, the file's
 * group would get the rights of the ACL's mask. It takes GNU's cp, and does nothing without one.
 */
export function copyAttributes(staged: string, original: string): void {
  const program = process.platform === 'linux' ? installedProgram('cp', process.env) : undefined;
  const args = ['--attributes-only', '--preserve=mode,xattr', '--', original, staged];
  if (program) spawnSync(program, args, { stdio: 'ignore', timeout: COPY_WAIT_MS });
}
