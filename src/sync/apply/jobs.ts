import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import { isInstalled, userFileOf } from '../../clients/files.ts';
import type { HttpClient } from '../../clients/http-clients.ts';
import { groupBy } from '../../core/group-by.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { Settings } from '../../core/settings.ts';
import { canonical } from '../../system/folders.ts';
import { apiTarget } from '../engine/api-target.ts';
import type { SyncJob } from '../engine/execute.ts';
import type { Ledger } from '../engine/ledger.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { includes, type Selection } from '../engine/selection.ts';
import { type SyncTarget, serversTarget } from '../engine/target.ts';
import type { InventoryServer } from '../entries/definitions.ts';
import { type ApplyOptions, type ApplyTarget, applyJob, serversFor } from './apply.ts';
import { INSTRUCTIONS, instructionsJobs, readInstructions } from './instructions.ts';

interface ApplyScope extends Selection, ApplyOptions {
  reading: ClientsReading;
  inventory: Settings['servers'];
  apis: readonly HttpClient[];
}

/** A server is updated in whichever user file holds it, and added to the client's main one. */
function fileTargets(
  machine: Machine,
  { files, servers }: ClientsReading,
  client: ClientDescriptor,
  ledger: Ledger,
): ApplyTarget[] {
  const main = userFileOf(machine, client);
  const others = files.filter(
    (file) => file.client.id === client.id && file.scope === 'user' && file.path !== main?.path,
  );
  const merged = others.filter(({ rule }) => !rule.separate);
  const elsewhere = servers.filter(({ file, scope }) => scope === 'user' && merged.some(({ path }) => path === file));
  // A separate file, such as another profile's, matters only once something in it is ours.
  const relevant = others.filter(
    ({ rule, path }) => !rule.separate || ledger.claims.some(({ address }) => address.file === path),
  );
  const takes = (name: string): boolean => !elsewhere.some((server) => server.name === name);
  return [
    ...(main ? [{ target: serversTarget(machine, main), takes }] : []),
    ...relevant.map((file) => ({ target: serversTarget(machine, file), takes: () => false })),
  ];
}

/** What one client should have, and where. */
interface ClientPlan {
  client: ClientDescriptor;
  targets: ApplyTarget[];
  servers: Map<string, InventoryServer>;
  isPresent: boolean;
}

function planFor(machine: Machine, client: ClientDescriptor, scope: ApplyScope, ledger: Ledger): ClientPlan {
  const api = scope.apis.find((candidate) => candidate.client.id === client.id);
  const targets = api
    ? [{ target: apiTarget(machine, api), takes: () => true }]
    : fileTargets(machine, scope.reading, client, ledger);
  const isPresent = api !== undefined || scope.clients.includes(client.id) || isInstalled(machine, client);
  // A client that is not installed gets only what asks for it by name, so that no stray folders appear.
  const servers = new Map([...serversFor(scope.inventory, client)].filter(([, server]) => isPresent || server.clients));
  return { client, targets, servers, isPresent };
}

function isConcerned({ client, servers }: ClientPlan, scope: ApplyScope, ledger: Ledger): boolean {
  if (!includes(scope.clients, client.id)) return false;
  return (
    [...servers.keys()].some((name) => includes(scope.names, name)) ||
    ledger.claims.some(({ address }) => address.client === client.id) ||
    scope.reading.servers.some((server) => server.client === client.id && server.wrapper?.kind === 'inventory')
  );
}

/** Where a file's entries are the same for two clients, which a link can bring about. */
const sectionKey = ({ address, dialect }: SyncTarget): string =>
  JSON.stringify([canonical(address.file), dialect.sections[0]?.key]);

/** Says what a file that several clients share cannot do: give each of them something else. */
function sharingNotices(plans: readonly ClientPlan[], { address }: SyncTarget, scope: ApplyScope): Notice[] {
  const ids = plans.map(({ client }) => client.id);
  const names = new Set(plans.flatMap(({ servers }) => [...servers.keys()]));
  const differs = (name: string): boolean =>
    plans.some(({ servers }) => !servers.has(name)) ||
    ids.some((id) => valueAt(scope.inventory, name, 'tools', 'clients', id) !== undefined);
  const message = `${ids.join(' and ')} share one file by a link, so each gets it as ${ids[0]} would.`;
  return [...names]
    .filter((name) => ids.length > 1 && includes(scope.names, name) && differs(name))
    .map((name) => notice('note', message, { ...address, name }));
}

/** A file that several clients share is written once, for the first of them, with the servers of all. */
export function applyJobs(machine: Machine, scope: ApplyScope, ledger: Ledger): SyncJob[] {
  const plans = scope.reading.clients.map((client) => planFor(machine, client, scope, ledger));
  const uses = plans.flatMap((plan) => plan.targets.map((target) => ({ plan, ...target })));
  const sharers = groupBy(uses, ({ target }) => sectionKey(target));
  const entryJobs = (use: (typeof uses)[number]): SyncJob[] => {
    const sharing = sharers.get(sectionKey(use.target)) ?? [];
    const owners = [...new Set(sharing.map(({ plan }) => plan))];
    if (sharing[0] !== use || !owners.some((plan) => isConcerned(plan, scope, ledger))) return [];
    const servers = new Map(owners.flatMap((plan) => [...plan.servers]));
    const takes = (name: string): boolean => sharing.some((one) => one.plan.servers.has(name) && one.takes(name));
    const job = applyJob(machine, { target: use.target, takes }, servers, ledger, scope);
    return [{ ...job, notices: sharingNotices(owners, use.target, scope) }];
  };
  return plans.flatMap((plan) => {
    const { client, servers, isPresent } = plan;
    const jobs = uses.filter((use) => use.plan === plan).flatMap(entryJobs);
    if (!includes(scope.clients, client.id) || scope.names.length > 0 || (!isPresent && servers.size === 0))
      return jobs;
    const force = scope.force || scope.overwrite?.some((one) => one.name === INSTRUCTIONS && one.client === client.id);
    return [...jobs, ...instructionsJobs(machine, client, readInstructions(machine.stateDir), force)];
  });
}
