import type { StdioLaunch } from '../../core/servers.ts';
import { type InstalledPackage, identify } from './identify.ts';
import { planLaunch } from './plan.ts';

/**
 * The published package that this launch would run right now, where that can be told without running anything. One
 * that is due for its trip through npx is unknown until that is over, as it may come back in another version.
 */
export function installedPackage(launch: StdioLaunch, stateDir: string): InstalledPackage | null {
  try {
    return identify(launch, planLaunch(launch, stateDir)) ?? null;
  } catch {
    // A file that cannot be read identifies nothing.
    return null;
  }
}
