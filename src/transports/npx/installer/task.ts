import type { StdioLaunch } from '../../../core/servers.ts';

export const MAX_INSTALL_SECONDS = 15 * 60;

/** An install that finishes without its relay. Its process touches `marker` every second, and removes it at the end. */
export interface InstallTask {
  launch: StdioLaunch;
  marker: string;
}
