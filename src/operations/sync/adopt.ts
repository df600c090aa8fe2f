import { loadSettings } from '../../config/load.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Context } from '../../servers/context.ts';
import { chooseAdoptions } from '../../sync/adopt/choose.ts';
import { adoptJobs, releaseJobs } from '../../sync/adopt/jobs.ts';
import { type Plan, withNotices } from '../../sync/engine/plan.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import {
  brokenNotices,
  checkClientServers,
  lacksLauncher,
  prepare,
  type SyncRequest,
  type WrapRequest,
} from './request.ts';

/** Puts the relay in front of clients' own entries, in place. `only` narrows the request, as a name can mean several. */
export async function adopt(
  context: Context,
  request: WrapRequest,
  only?: (server: ConfiguredServer) => boolean,
): Promise<Plan> {
  const prepared = prepare(context, request);
  const { reading, selection, execute } = prepared;
  checkClientServers(prepared);
  const settings = loadSettings(context);
  const servers = only ? reading.servers.filter(only) : reading.servers;
  const { chosen, notices } = chooseAdoptions(context, { ...reading, servers }, selection, settings);
  const restoresLauncher = lacksLauncher(context, reading);
  const safeguards = new Safeguards(context, reading, request.synced);
  const scope = { reading, inventory: settings.servers, safeguards, restoresLauncher };
  const plan = await execute('adopt', (ledger) => adoptJobs(context, scope, chosen, ledger), { restoresLauncher });
  return withNotices({ ...plan, unreadPolicies: safeguards.unreadPolicies }, [
    ...notices,
    ...(only ? [] : brokenNotices(prepared)),
  ]);
}

/** Takes the relay out of adopted entries, keeping whatever was edited since. */
export async function release(context: Context, request: SyncRequest): Promise<Plan> {
  const prepared = prepare(context, request);
  const plan = await prepared.execute('release', (ledger) => {
    const adopted = ledger.adoptions.map(({ step }) => step.name);
    checkClientServers(prepared, adopted);
    return releaseJobs(context, prepared.reading, prepared.selection, ledger);
  });
  return withNotices(plan, brokenNotices(prepared));
}
