import type { Failure } from '../core/diagnosis.ts';
import type { Machine } from '../core/machine.ts';
import type { Launch } from '../core/servers.ts';
import { installedPackage } from '../packages/npx/installed.ts';

/** What the classifier should know of a server besides its symptom. */
export function factsOf(launch: Launch, { stateDir, platform }: Pick<Machine, 'stateDir' | 'platform'>): Failure {
  if (launch.transport !== 'stdio') return { platform, url: launch.url, requestHeaders: launch.headers };
  const { command, args, cwd, env } = launch;
  return { platform, command, args, cwd, env, firstRun: installedPackage(launch, stateDir) ? false : undefined };
}
