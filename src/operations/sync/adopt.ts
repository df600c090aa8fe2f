import { loadSettings } from '../../config/load.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Context } from '../../servers/context.ts';
import { chooseAdoptions } from '../../sync/adopt/choose.ts';
import { adoptJobs, releaseJobs } from '../../sync/adopt/jobs.ts';
import { newServers, rememberLeftAlone } from '../../sync/adopt/new-servers.ts';
import { overrideJobs } from '../../sync/adopt/override.ts';
import type { SyncJob } from '../../sync/engine/execute.ts';
import type { Ledger } from '../../sync/engine/ledger.ts';
import { type Plan, withNotices } from '../../sync/engine/plan.ts';
import { isAskedProject, isSelected, targetOf } from '../../sync/engine/selection.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import {
  brokenNotices,
  checkClientServers,
  lacksLauncher,
  prepare,
  type SyncRequest,
  type WrapRequest,
} from './request.ts';

export interface AdoptRequest extends WrapRequest {
  /** Only the servers of projects' files, each by an override, so that those files stay as they are. */
  privately?: boolean;
  /** Only the servers that were added since `setup`. */
  onlyNew?: boolean;
}

/** Puts the relay in front of clients' own entries, in place. `only` narrows the request, as a name can mean several. */
export async function adopt(
  context: Context,
  request: AdoptRequest,
  only?: (server: ConfiguredServer) => boolean,
): Promise<Plan> {
  const prepared = prepare(context, request);
  const { reading, selection, execute } = prepared;
  checkClientServers(prepared);
  const settings = loadSettings(context);
  const { privately, onlyNew } = request;
  const safeguards = new Safeguards(context, reading, request.synced);
  const isShared = ({ scope, project }: ConfiguredServer): boolean =>
    scope === 'project' && (selection.project === undefined || isAskedProject(selection, project));
  const servers = (onlyNew ? newServers(context, reading, settings) : reading.servers).filter(
    (server) => (only?.(server) ?? true) && (!privately || isShared(server)),
  );
  const wantsOverride = (server: ConfiguredServer): boolean =>
    isAskedProject(selection, server.project) && !privately
      ? targetOf(context, reading, server).some((target) => safeguards.keptPortable(target))
      : Boolean(privately || onlyNew) || selection.names.includes(server.name);
  const { chosen, overridden, notices } = chooseAdoptions(context, reading, servers, {
    selection: privately ? { ...selection, project: undefined } : selection,
    settings,
    wantsOverride,
  });
  const restoresLauncher = lacksLauncher(context, reading);
  const scope = { reading, inventory: settings.servers, safeguards, restoresLauncher };
  const jobs = (ledger: Ledger): SyncJob[] => [
    ...adoptJobs(context, scope, chosen, ledger),
    ...overrideJobs(context, reading, safeguards, overridden),
  ];
  // Whatever the first adoption does not take, the user has seen and left.
  if (request.write) await rememberLeftAlone(context, { first: true });
  const plan = await execute('adopt', jobs, { restoresLauncher });
  if (request.write) await rememberLeftAlone(context, {});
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
  const { selection } = prepared;
  if (request.write) {
    const whole = selection.clients.length > 0 ? selection.clients : prepared.reading.clients.map(({ id }) => id);
    const clients = selection.names.length === 0 ? whole : [];
    const there = { ...context, cwd: selection.project ?? context.cwd };
    await rememberLeftAlone(there, { servers: (server) => isSelected(selection, server), clients });
  }
  return withNotices(plan, brokenNotices(prepared));
}

/** What is unsupervised now, and these whole clients, are so on purpose, as at the end of `setup`. */
export const leaveUnsupervised = (context: Context, leftOut: readonly string[] = []): Promise<void> =>
  rememberLeftAlone(context, { servers: () => true, clients: leftOut });
