import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import type { Machine } from '../core/machine.ts';
import type { Settings } from '../core/settings.ts';
import type { ClientsReading } from '../inventory/discover.ts';
import { isInstalled, userFileOf } from '../inventory/files.ts';
import type { HttpClient } from '../inventory/http-clients.ts';
import { apiTarget } from './api-target.ts';
import { type ApplyOptions, type ApplyTarget, applyJob, serversFor } from './apply.ts';
import { instructionsJobs, readInstructions } from './instructions.ts';
import type { Ledger } from './ledger.ts';
import type { Job } from './run.ts';
import { includes, type Selection } from './selection.ts';
import { serversTarget } from './target.ts';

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

function clientJobs(machine: Machine, client: ClientDescriptor, scope: ApplyScope, ledger: Ledger): Job[] {
  const api = scope.apis.find((candidate) => candidate.client.id === client.id);
  const targets = api
    ? [{ target: apiTarget(machine, api), takes: () => true }]
    : fileTargets(machine, scope.reading, client, ledger);
  const isPresent = api !== undefined || scope.clients.includes(client.id) || isInstalled(machine, client);
  // A client that is not installed gets only what asks for it by name, so that no stray folders appear.
  const servers = new Map([...serversFor(scope.inventory, client)].filter(([, server]) => isPresent || server.clients));
  const isConcerned =
    [...servers.keys()].some((name) => includes(scope.names, name)) ||
    ledger.claims.some(({ address }) => address.client === client.id) ||
    scope.reading.servers.some((server) => server.client === client.id && server.wrapper?.kind === 'inventory');
  const jobs = isConcerned ? targets.map((target) => applyJob(machine, target, servers, ledger, scope)) : [];

  if (scope.names.length > 0 || (!isPresent && servers.size === 0)) return jobs;
  return [...jobs, ...instructionsJobs(machine, client, readInstructions(machine.home), scope.force)];
}

export function applyJobs(machine: Machine, scope: ApplyScope, ledger: Ledger): Job[] {
  return scope.reading.clients
    .filter(({ id }) => includes(scope.clients, id))
    .flatMap((client) => clientJobs(machine, client, scope, ledger));
}
