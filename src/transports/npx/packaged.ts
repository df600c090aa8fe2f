import { connectProcess } from '../../../supervisor/process/connect.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { directLaunch } from '../../packages/npx/direct.ts';
import { writeFreshness } from '../../packages/npx/freshness.ts';
import { type LaunchPlan, planLaunch } from '../../packages/npx/plan.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { connectRunner } from '../runners/connect.ts';
import { observed } from '../runners/observed.ts';
import { mayAutoRun } from './auto-run.ts';
import { DeferredUpstream } from './deferred.ts';

const DAMAGE = /MODULE_NOT_FOUND|Cannot find (?:module|package)|ERR_INVALID_PACKAGE_CONFIG|SyntaxError/;
const SHELL_COULD_NOT_RUN = [126, 127];

function showsDamage({ exitCode = 0, stderr = '', spawnError, cwdExists }: Symptom): boolean {
  // Windows has no shell in between to say that the bin is missing.
  if (spawnError?.code === 'ENOENT' && cwdExists !== false) return true;
  return SHELL_COULD_NOT_RUN.includes(exitCode) || (exitCode !== 0 && DAMAGE.test(stderr));
}

async function follow(plan: LaunchPlan, launch: StdioLaunch): Promise<Connect> {
  if (plan.kind === 'own-install') return connectProcess(await directLaunch(plan.invocation, plan.bin));
  if (plan.kind === 'unchanged' || !plan.copy) return connectProcess(launch);
  const { kind, invocation, copy, freshnessFile } = plan;
  if (kind === 'damaged') {
    return observed(connectProcess(launch), (failure) => {
      if (!failure) writeFreshness(freshnessFile, copy, 'postponed');
    });
  }
  return observed(connectProcess(await directLaunch(invocation, copy.bin)), (failure) => {
    if (failure && showsDamage(failure)) writeFreshness(freshnessFile, copy, 'damaged');
  });
}

/** Starts a stdio server, leaving npx or another runner out where the result is the same. */
export function connectPackaged(launch: StdioLaunch, stateDir: string): Connect {
  return async (listener) => {
    const plan = planLaunch(launch, stateDir);
    if (plan.kind === 'unchanged') return connectRunner(launch, stateDir)(listener);
    if (mayAutoRun(launch)) return connectProcess(launch)(listener);
    if (plan.kind !== 'due') return (await follow(plan, launch))(listener);
    const { refresh } = await import('./refresh.ts');
    const stderr = (text: string): void => void (text && listener.stderr(Buffer.from(text)));
    return new DeferredUpstream(async (signal) => {
      const outcome = await refresh(plan, { stateDir, signal, stderr });
      return 'failure' in outcome ? outcome.failure : follow(outcome.plan, launch);
    }, listener);
  };
}
