import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt } from '../core/attempt.ts';
import type { Failure } from '../core/diagnosis.ts';
import { valueAt } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import type { Launch } from '../core/servers.ts';
import { installedPackage } from '../packages/npx/installed.ts';
import { ancestors, readJson } from '../system/disk.ts';

function declares(file: string, dependency: string): boolean | undefined {
  const path = file.startsWith('file:') ? fileURLToPath(file) : file;
  // A build's folder may have a manifest that only says which kind of module it holds.
  const manifest = ancestors(dirname(path))
    .filter((folder) => folder.includes('node_modules'))
    .map((folder) => readJson(join(folder, 'package.json')))
    .find((found) => valueAt(found, 'name') !== undefined);
  if (manifest === undefined) return undefined;
  return ['dependencies', 'optionalDependencies', 'peerDependencies'].some(
    (field) =>
      valueAt(manifest, field, dependency) !== undefined &&
      !valueAt(manifest, 'peerDependenciesMeta', dependency, 'optional'),
  );
}

/** What the classifier should know of a server besides its symptom. */
export function factsOf(launch: Launch, { stateDir, platform }: Pick<Machine, 'stateDir' | 'platform'>): Failure {
  if (launch.transport !== 'stdio') return { platform, url: launch.url, requestHeaders: launch.headers };
  const { command, args, cwd, env } = launch;
  return {
    platform,
    command,
    args,
    cwd,
    env,
    firstRun: installedPackage(launch, stateDir) ? false : undefined,
    declares: (file, dependency) => attempt(() => declares(file, dependency)),
  };
}
