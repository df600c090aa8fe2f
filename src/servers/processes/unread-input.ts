import { existsSync } from 'node:fs';
import { runQuietly } from '../../system/run.ts';

const SS = ['/usr/bin/ss', '/bin/ss', '/usr/sbin/ss'];

/** What the system has on the socket that `input` leads to. Undefined where it does not tell. */
export async function socketState(
  input: string | undefined,
): Promise<{ unread: number; hasPeer: boolean } | undefined> {
  const inode = /^socket:\[(\d+)\]$/.exec(input ?? '')?.[1];
  const program = inode && SS.find(existsSync);
  if (!program) return undefined;
  // Its columns are the kind, the state, the bytes unread and unsent, and each end's address and inode.
  const row = new RegExp(`^\\S+ +\\S+ +(\\d+) +\\d+ +\\* +${inode} +\\S+ +(\\S+)`, 'm').exec(
    await runQuietly(program, ['-xn']),
  );
  return row ? { unread: Number(row[1]), hasPeer: row[2] !== '0' } : undefined;
}

/**
 * Whether a client has written something that its server has not read, which is the one sign from outside of a blocked
 * event loop. `input` is where the server's stdin leads. Undefined where the system does not tell.
 */
export async function hasUnreadInput(input: string | undefined): Promise<boolean | undefined> {
  const state = await socketState(input);
  return state && state.unread > 0;
}
