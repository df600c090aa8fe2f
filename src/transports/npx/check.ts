import { connectProcess } from '../../../supervisor/process/connect.ts';
import { runToEnd } from '../../../supervisor/process/run-to-end.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { Freshness } from '../../packages/npx/freshness.ts';
import type { CachePlan } from '../../packages/npx/plan.ts';
import { IMPATIENT, installOnly } from './install-only.ts';

/** Counted from npm's first output, so that a busy machine is not taken for a silent registry. */
const PATIENCE_MS = 1500;

export interface Check {
  /** Resolves when npx has waited long for the registry, if it ever does. */
  slow: Promise<undefined>;
  done: Promise<{ freshness: Freshness; symptom: Symptom }>;
}

function freshnessFrom({ exitCode, stderr = '' }: Symptom): Freshness {
  // Without a registry, npm answers from the last listing that it kept.
  if (stderr.includes('(cache stale)')) return 'postponed';
  if (exitCode === 0) return 'current';
  return /^npm (?:error|ERR!) (?:npx )?canceled/m.test(stderr) ? 'outdated' : 'postponed';
}

/** Asks npx whether it would install anything. It changes no package, so `signal` may end it at any moment. */
export function startCheck(
  plan: CachePlan,
  stateDir: string,
  signal: AbortSignal,
  isImpatient = plan.copy !== undefined,
): Check {
  const options = isImpatient ? ['--loglevel=info', ...IMPATIENT] : ['--loglevel=warn'];
  const launch = installOnly(plan.invocation, stateDir, ['--yes=false', ...options]);
  let spoke = (): void => {};
  const slow = new Promise<undefined>((resolve) => {
    spoke = () => void setTimeout(resolve, PATIENCE_MS, undefined).unref();
  });
  const ended = runToEnd(connectProcess(launch), signal, spoke);
  return { slow, done: ended.then((symptom) => ({ freshness: freshnessFrom(symptom), symptom })) };
}
