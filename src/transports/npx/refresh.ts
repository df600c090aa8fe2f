import type { Symptom } from '../../core/diagnosis.ts';
import { type Freshness, writeFreshness } from '../../packages/npx/freshness.ts';
import { type CachePlan, type LaunchPlan, planLaunch } from '../../packages/npx/plan.ts';
import { type Check, startCheck } from './check.ts';
import { install, inTurn } from './install.ts';

interface RefreshContext {
  stateDir: string;
  signal: AbortSignal;
  stderr(text: string): void;
}

/** What to start, or why npx could not get the package. */
type RefreshOutcome = { plan: LaunchPlan } | { failure: Symptom };

const planAgain = ({ invocation }: CachePlan, stateDir: string): LaunchPlan => planLaunch(invocation.launch, stateDir);

/** Notes the freshness of whatever copy there is now, and goes with that copy. */
function settle(before: CachePlan, freshness: Freshness, symptom: Symptom, context: RefreshContext): RefreshOutcome {
  const plan = planAgain(before, context.stateDir);
  if (plan.kind === 'unchanged' || plan.kind === 'own-install') return { plan };
  if (plan.copy) {
    writeFreshness(plan.freshnessFile, plan.copy, freshness);
    return { plan: { ...plan, kind: 'ready' } };
  }
  // When npx is content and its cache is empty, it has found the package somewhere that we did not look.
  return freshness === 'current' ? { plan: { kind: 'unchanged' } } : { failure: symptom };
}

/** The copy starts now. What the registry says in the end counts for the next start. */
function postpone(plan: CachePlan, check: Check, context: RefreshContext): RefreshOutcome {
  void check.done.then(({ freshness }) => {
    if (plan.copy && freshness !== 'postponed') writeFreshness(plan.freshnessFile, plan.copy, freshness);
  });
  return settle(plan, 'postponed', {}, context);
}

async function checkAndInstall(plan: CachePlan, context: RefreshContext): Promise<RefreshOutcome> {
  const { stateDir, signal } = context;
  const check = startCheck(plan, stateDir, signal);
  // A registry that is always slow would never get to deliver an update, so one that we know of is waited for.
  const mayGoAhead = plan.copy && plan.freshness !== 'outdated';
  const answer = await (mayGoAhead ? Promise.race([check.done, check.slow]) : check.done);
  signal.throwIfAborted();
  if (!answer) return postpone(plan, check, context);
  if (answer.freshness !== 'outdated') {
    if (!plan.copy) context.stderr(answer.symptom.stderr ?? '');
    return settle(plan, answer.freshness, answer.symptom, context);
  }
  const symptom = await install(plan, stateDir, signal);
  context.stderr(symptom.stderr ?? '');
  return settle(plan, symptom.exitCode === 0 ? 'current' : 'postponed', symptom, context);
}

/** Takes a package that is due through npx, which installs or updates it and leaves. */
export async function refresh(due: CachePlan, context: RefreshContext): Promise<RefreshOutcome> {
  try {
    return await inTurn(context.stateDir, due.folder, context.signal, async () => {
      // Another relay may have done the work while we waited.
      const plan = planAgain(due, context.stateDir);
      return plan.kind === 'due' ? checkAndInstall(plan, context) : { plan };
    });
  } catch {
    // The state folder cannot be used, or the server is no longer wanted and nothing will be started.
    return { plan: { kind: 'unchanged' } };
  }
}
