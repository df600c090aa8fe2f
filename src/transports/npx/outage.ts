import { setTimeout as sleep } from 'node:timers/promises';
import type { Symptom } from '../../core/diagnosis.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { directLaunch } from '../../packages/npx/direct.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { type NpmSettings, setting } from '../../packages/npx/settings.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { observed } from '../runners/observed.ts';
import { mayAutoRun } from './auto-run.ts';
import { startCheck } from './check.ts';

/** Most servers have answered by then, and are spared the second npx. */
const SILENCE_MS = 2500;
const FAILED_FETCH = /^npm http fetch GET .*(?:attempt \d+ failed with \w+|\(cache stale\))/m;

/** npx cannot reach its registry, and says nothing while it tries again. */
export interface Outage {
  /** How long it pauses between its tries in all, before it starts the cached copy or gives up. */
  waitMs: number;
  /** npm's own line about it, unredacted. */
  evidence: string;
  /** How it ends where there is no cached copy. */
  symptom: Symptom;
  /** What it starts in the end. */
  cached: StdioLaunch | undefined;
}

function retryWaitMs(settings: NpmSettings): number {
  const amount = (key: string, usual: number): number => Number(setting(settings, `fetch-${key}`) || usual);
  const pause = (retry: number): number =>
    Math.min(
      amount('retry-mintimeout', 10_000) * amount('retry-factor', 10) ** retry,
      amount('retry-maxtimeout', 60_000),
    );
  const pauses = Array.from({ length: Math.min(amount('retries', 2), 100) }, (_none, retry) => pause(retry));
  return pauses.reduce((sum, ms) => sum + ms, 0);
}

export function hasCachedCopy(launch: StdioLaunch, stateDir: string): boolean {
  const plan = planLaunch(launch, stateDir);
  return 'copy' in plan && plan.copy !== undefined && plan.kind !== 'damaged' && !mayAutoRun(launch);
}

async function findOutage(launch: StdioLaunch, stateDir: string, signal: AbortSignal): Promise<Outage | undefined> {
  const plan = planLaunch(launch, stateDir);
  if (plan.kind === 'unchanged' || plan.kind === 'own-install' || mayAutoRun(launch)) return undefined;
  const { invocation, copy } = plan;
  const waitMs = retryWaitMs(invocation.settings);
  if (!(waitMs > SILENCE_MS)) return undefined;
  const { symptom } = await startCheck(plan, stateDir, signal, true).done;
  const evidence = FAILED_FETCH.exec(symptom.stderr ?? '')?.[0];
  if (evidence === undefined) return undefined;
  return { waitMs, evidence, symptom, cached: copy && (await directLaunch(invocation, copy.bin)) };
}

/** Ends a silent npx as soon as a second one, which does not retry, shows that it waits for a registry that is away. */
export function endingOnOutage(
  connect: Connect,
  launch: StdioLaunch,
  stateDir: string,
  report: (outage: Outage) => void,
): Connect {
  return async (listener) => {
    const watch = new AbortController();
    const { signal } = watch;
    const upstream = await observed(connect, () => watch.abort())(listener);
    void sleep(SILENCE_MS, undefined, { signal, ref: false })
      .then(() => findOutage(launch, stateDir, signal))
      .then(async (outage) => {
        if (!outage || signal.aborted) return;
        report(outage);
        await upstream.stop('urgent');
        if (!signal.aborted) listener.ended(outage.symptom, []);
      })
      // The server has spoken or ended, or the state folder cannot be written. The plain wait then decides.
      .catch(() => {});
    return upstream;
  };
}
