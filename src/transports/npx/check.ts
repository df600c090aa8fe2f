import { connectProcess } from '../../../supervisor/process/connect.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { Freshness } from '../../packages/npx/freshness.ts';
import type { CachePlan } from '../../packages/npx/plan.ts';
import type { Upstream } from '../../protocol/upstream.ts';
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
export async function startCheck(
  plan: CachePlan,
  stateDir: string,
  signal: AbortSignal,
  isImpatient = plan.copy !== undefined,
): Promise<Check> {
  const options = isImpatient ? ['--loglevel=info', ...IMPATIENT] : ['--loglevel=warn'];
  const launch = installOnly(plan.invocation, stateDir, ['--yes=false', ...options]);
  const ignore = (): void => {};
  let [spoke, ended]: [() => void, (symptom: Symptom) => void] = [ignore, ignore];
  const slow = new Promise<undefined>((resolve) => {
    spoke = () => void setTimeout(resolve, PATIENCE_MS, undefined).unref();
  });
  const symptom = new Promise<Symptom>((resolve) => {
    ended = resolve;
  });
  const listener = { messages: ignore, stray: ignore, drained: ignore, requestFailed: ignore, stderr: spoke, ended };
  const npx: Upstream = await connectProcess(launch)(listener);
  const stop = (): Promise<void> => npx.stop('urgent');
  if (signal.aborted) void stop();
  signal.addEventListener('abort', stop, { once: true });
  const done = symptom.then(async (symptom) => {
    await stop();
    return { freshness: freshnessFrom(symptom), symptom };
  });
  return { slow, done };
}
