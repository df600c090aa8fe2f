import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { stringAt } from '../../core/json.ts';
import { writeFreshness } from '../../packages/npx/freshness.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { projectName } from '../../packages/python.ts';
import { runnersFolder } from '../../packages/runner-install.ts';
import { readJson } from '../../system/disk.ts';
import { existingPaths } from '../../system/glob.ts';
import { isUv, type PackageCommand, type PackageLaunch } from '../../versions/command.ts';
import { uvEnvironment } from '../../versions/uv-environment.ts';
import { refresh } from '../npx/refresh.ts';

/** Has relays ask uvx, bunx or pnpm for this package again, in every project. */
export function forgetRunnerInstalls(stateDir: string, { name }: PackageCommand): void {
  for (const file of existingPaths(join(runnersFolder(stateDir), '*.json'))) {
    const known = attempt(() => stringAt(readJson(file), 'name'));
    if (known !== undefined && projectName(known) === projectName(name)) attempt(() => rmSync(file));
  }
}

/** Has the runner install what an unpinned command stands for now, and gives that version where we can tell it. */
export async function fetchLatest(
  subject: PackageLaunch,
  signal = new AbortController().signal,
): Promise<string | undefined> {
  const { launch, called, stateDir } = subject;
  forgetRunnerInstalls(stateDir, called);
  if (isUv(called)) return (await uvEnvironment(subject, 'online', signal))?.version;
  const plan = planLaunch(launch, stateDir);
  if (!('copy' in plan)) return undefined;
  if (plan.copy) writeFreshness(plan.freshnessFile, plan.copy, 'outdated');
  const outcome = await refresh(plan, { stateDir, signal, stderr: () => {} });
  return 'plan' in outcome && 'copy' in outcome.plan ? outcome.plan.copy?.version : undefined;
}
