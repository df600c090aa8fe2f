import { writeFreshness } from '../../packages/npx/freshness.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { isUv, type PackageLaunch } from '../../versions/command.ts';
import { uvEnvironment } from '../../versions/uv-environment.ts';
import { refresh } from '../npx/refresh.ts';

/** Has the runner install what an unpinned command stands for now, and gives that version where we can tell it. */
export async function fetchLatest(
  subject: PackageLaunch,
  signal = new AbortController().signal,
): Promise<string | undefined> {
  const { launch, called, stateDir } = subject;
  if (isUv(called)) return (await uvEnvironment(subject, 'online', signal))?.version;
  const plan = planLaunch(launch, stateDir);
  if (!('copy' in plan)) return undefined;
  if (plan.copy) writeFreshness(plan.freshnessFile, plan.copy, 'outdated');
  const outcome = await refresh(plan, { stateDir, signal, stderr: () => {} });
  return 'plan' in outcome && 'copy' in outcome.plan ? outcome.plan.copy?.version : undefined;
}
