import { existsSync } from 'node:fs';
import { runQuietly } from '../../system/run.ts';

const SS = ['/usr/bin/ss', '/bin/ss', '/usr/sbin/ss'];

/**
 * Whether a client has written something that its server has not read, which is the one sign from outside of a blocked
 * event loop. `input` is where the server's stdin leads. Undefined where the system does not tell.
 */
export async function hasUnreadInput(input: string | undefined): Promise<boolean | undefined> {
  const inode = /^socket:\[(\d+)\]$/.exec(input ?? '')?.[1];
  const program = inode && SS.find(existsSync);
  if (!program) return undefined;
  // Its columns are the kind, the state, the bytes unread and unsent, and each end's address and inode.
  const queued = new RegExp(`^\\S+ +\\S+ +(\\d+) +\\d+ +\\* +${inode} `, 'm').exec(
    await runQuietly(program, ['-xn']),
  )?.[1];
  return queued === undefined ? undefined : queued !== '0';
}
