// What the actions that put our launcher into clients' files have in common.
import { isLauncherInstalled, launcherPath } from '../install/launcher.ts';
import type { ClientsReading } from '../inventory/discover.ts';
import { writtenWords } from '../inventory/launch-view.ts';
import type { SyncedFiles } from '../sync/safeguards/index.ts';
import type { Context } from './context.ts';
import type { SyncRequest } from './sync-request.ts';

export interface WrapRequest extends SyncRequest {
  /** Changes files that git tracks or an editor syncs. Only the user may ask for it. */
  synced?: SyncedFiles;
}

/** Whether entries name our launcher although it is missing, as after copying clients' files to a new machine. */
export function lacksLauncher(context: Context, { servers }: ClientsReading): boolean {
  const launcher = launcherPath(context);
  return !isLauncherInstalled(context) && servers.some((server) => writtenWords(server)[0] === launcher);
}
