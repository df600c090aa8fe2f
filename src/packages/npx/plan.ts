import type { StdioLaunch } from '../../core/servers.ts';
import { type Freshness, freshnessFile, readFreshness } from './freshness.ts';
import { type Invocation, readInvocation } from './invocation.ts';
import { type Bin, type CachedCopy, cachedCopy, cacheFolder, ownInstall } from './locate.ts';

/** A launch that npx would serve from its cache. */
export interface CachePlan {
  /** `due` needs a trip through npx first: the copy is missing, or it is time to ask for a newer one. */
  kind: 'ready' | 'due' | 'damaged';
  invocation: Invocation;
  folder: string;
  freshnessFile: string;
  copy: CachedCopy | undefined;
  freshness: Freshness | undefined;
}

export type LaunchPlan = CachePlan | { kind: 'own-install'; invocation: Invocation; bin: Bin } | { kind: 'unchanged' };

function planFromCache(invocation: Invocation, stateDir: string): CachePlan {
  const folder = cacheFolder(invocation);
  const file = freshnessFile(stateDir, invocation, folder);
  const copy = cachedCopy(invocation, folder);
  const freshness = copy && readFreshness(file, copy);
  const isReady = copy && (invocation.request.spec.pinned || freshness === 'current' || freshness === 'postponed');
  const kind = freshness === 'damaged' ? 'damaged' : isReady ? 'ready' : 'due';
  return { kind, invocation, folder, freshnessFile: file, copy, freshness };
}

/** How to start a launch, told from files alone. */
export function planLaunch(launch: StdioLaunch, stateDir: string): LaunchPlan {
  try {
    const invocation = readInvocation(launch);
    if (!invocation) return { kind: 'unchanged' };
    const bin = ownInstall(invocation);
    return bin ? { kind: 'own-install', invocation, bin } : planFromCache(invocation, stateDir);
  } catch {
    // We don't understand it, or cannot read what decides it. Either way npx knows best.
    return { kind: 'unchanged' };
  }
}
