import { loadSettings } from '../../config/load.ts';
import type { Context } from '../../servers/context.ts';
import { adoptJobs, chooseAdoptions, releaseJobs } from '../../sync/adopt/jobs.ts';
import { executePlan } from '../../sync/engine/execute.ts';
import { type Plan, withNotices } from '../../sync/engine/plan.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import { lacksLauncher, type WrapRequest } from './launcher-check.ts';
import { brokenNotices, checkClientServers, prepare, type SyncRequest } from './request.ts';

/** Puts the relay in front of clients' own entries, in place. */
export async function adopt(context: Context, request: WrapRequest): Promise<Plan> {
  const prepared = prepare(context, request);
  const { reading, selection } = prepared;
  checkClientServers(prepared);
  const settings = loadSettings(context);
  const { chosen, skipped } = chooseAdoptions(reading, selection, settings);
  const restoresLauncher = lacksLauncher(context, reading);
  const safeguards = new Safeguards(context, reading, request.synced);
  const scope = { reading, inventory: settings.servers, safeguards, restoresLauncher };
  const plan = await executePlan(context, {
    ...prepared,
    action: 'adopt',
    restoresLauncher,
    jobs: (ledger) => adoptJobs(context, scope, chosen, ledger),
  });
  return withNotices({ ...plan, unreadPolicies: safeguards.unreadPolicies }, [...skipped, ...brokenNotices(prepared)]);
}

/** Takes the relay out of adopted entries, keeping whatever was edited since. */
export async function release(context: Context, request: SyncRequest): Promise<Plan> {
  const prepared = prepare(context, request);
  const { reading, selection } = prepared;
  const plan = await executePlan(context, {
    ...prepared,
    action: 'release',
    jobs(ledger) {
      checkClientServers(
        prepared,
        ledger.adoptions.map(({ step }) => step.name),
      );
      return releaseJobs(context, reading, selection, ledger);
    },
  });
  return withNotices(plan, brokenNotices(prepared));
}
