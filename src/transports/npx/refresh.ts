import type { Symptom } from '../../core/diagnosis.ts';
import { type Freshness, writeFreshness } from '../../packages/npx/freshness.ts';
import { type CachePlan, type LaunchPlan, planLaunch } from '../../packages/npx/plan.ts';
import { type Check, startCheck } from './check.ts';
import { install, inTurn } from './install.ts';

interface Errand {
  stateDir: string;
  signal: AbortSignal;
  stderr(text: string): void;
}

/** What to start, or why npx could not get the package. */
type Outcome = { plan: LaunchPlan } | { failure: Symptom };

const planAgain = ({ invocation }: CachePlan, stateDir: string): LaunchPlan => planLaunch(invocation.launch, stateDir);

/** Notes the verdict on whatever copy there is now, and goes with that copy. */
function settle(before: CachePlan, verdict: Freshness, symptom: Symptom, errand: Errand): Outcome {
  const plan = planAgain(before, errand.stateDir);
  if (plan.kind === 'unchanged' || plan.kind === 'own-install') return { plan };
  if (plan.copy) {
    writeFreshness(plan.verdictFile, plan.copy, verdict);
    return { plan: { ...plan, kind: 'ready' } };
  }
  // When npx is content and its cache is empty, it has found the package somewhere that we did not look.
  return verdict === 'current' ? { plan: { kind: 'unchanged' } } : { failure: symptom };
}

/** The copy starts now. What the registry says in the end counts for the next start. */
function postpone(plan: CachePlan, check: Check, errand: Errand): Outcome {
  void check.done.then(({ verdict }) => {
    if (plan.copy && verdict !== 'postponed') writeFreshness(plan.verdictFile, plan.copy, verdict);
  });
  return settle(plan, 'postponed', {}, errand);
}

async function visitNpx(plan: CachePlan, errand: Errand): Promise<Outcome> {
  const { stateDir, signal } = errand;
  const check = await startCheck(plan, stateDir, signal);
  // A registry that is always slow would never get to deliver an update, so one that we know of is waited for.
  const mayGoAhead = plan.copy && plan.verdict !== 'outdated';
  const answer = await (mayGoAhead ? Promise.race([check.done, check.slow]) : check.done);
  signal.throwIfAborted();
  if (!answer) return postpone(plan, check, errand);
  if (answer.verdict !== 'outdated') {
    if (!plan.copy) errand.stderr(answer.symptom.stderr ?? '');
    return settle(plan, answer.verdict, answer.symptom, errand);
  }
  const symptom = await install(plan, stateDir, signal);
  errand.stderr(symptom.stderr ?? '');
  return settle(plan, symptom.exitCode === 0 ? 'current' : 'postponed', symptom, errand);
}

/** Takes a package that is due through npx, which installs or updates it and leaves. */
export async function refresh(due: CachePlan, errand: Errand): Promise<Outcome> {
  try {
    return await inTurn(errand.stateDir, due.folder, errand.signal, async () => {
      // Another relay may have done the work while we waited.
      const plan = planAgain(due, errand.stateDir);
      return plan.kind === 'due' ? visitNpx(plan, errand) : { plan };
    });
  } catch {
    // The state folder cannot be used, or the server is no longer wanted and nothing will be started.
    return { plan: { kind: 'unchanged' } };
  }
}
