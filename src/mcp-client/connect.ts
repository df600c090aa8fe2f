import { connectProcess } from '../../supervisor/process/connect.ts';
import type { Launch } from '../core/servers.ts';
import type { Connect } from '../protocol/upstream.ts';
import type { RemoteOptions } from '../transports/remote.ts';

/** Reaches a server just as its definition says, over whichever transport that names. */
export async function connectLaunch(launch: Launch, options: RemoteOptions, isTrial = false): Promise<Connect> {
  if (launch.transport === 'stdio') return connectProcess(launch, isTrial ? 'all' : 'tree');
  const { connectRemote } = await import('../transports/remote.ts');
  return connectRemote(launch, options);
}
