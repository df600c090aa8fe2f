// What the actions that put our launcher into clients' files have in common.

import type { ClientsReading } from '../../clients/discover.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import { isLauncherInstalled, launcherPath } from '../../launcher/launcher.ts';
import type { Context } from '../../servers/context.ts';
import type { SyncedFiles } from '../../sync/safeguards/safeguards.ts';
import type { SyncRequest } from './request.ts';

export interface WrapRequest extends SyncRequest {
  /** Changes files that git tracks or an editor syncs. Only the user may ask for it. */
  synced?: SyncedFiles;
}

/** Whether entries name our launcher although it is missing, as after copying clients' files to a new machine. */
export function lacksLauncher(context: Context, { servers }: ClientsReading): boolean {
  const launcher = launcherPath(context);
  return !isLauncherInstalled(context) && servers.some((server) => writtenArgv(server)[0] === launcher);
}
