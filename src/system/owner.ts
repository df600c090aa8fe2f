import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { sep } from 'node:path';
import { UserError } from '../core/errors.ts';

/** Under `sudo`, we would make files that the folder's owner cannot read, and point their clients at them. */
export function checkOwner(folder: string): void {
  const [owner, user] = [statSync(folder, { throwIfNoEntry: false })?.uid, process.geteuid?.()];
  if (owner === undefined || user === undefined || owner === user) return;
  throw new UserError(
    `${folder} belongs to another user (uid ${owner}), so nothing was written. Run this as that user, without sudo.`,
  );
}

/** The state folder must be ours, and so must the home folder that it is in. */
export function checkStateOwner(stateDir: string): void {
  if (stateDir.startsWith(homedir() + sep)) checkOwner(homedir());
  checkOwner(stateDir);
}
