import { loadClients } from '../../clients/descriptors.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Machine } from '../../core/machine.ts';
import { changePart } from '../../files/parts.ts';
import { canonical, isWithin } from '../../system/folders.ts';
import { apiTarget } from './api-target.ts';
import {
  changer,
  instructionsTarget,
  inventoryTarget,
  lockOf,
  partAt,
  type SyncTarget,
  serversTarget,
  type TargetAddress,
  type TextTarget,
} from './target.ts';

/** Which entries an action is about. An empty list means all. */
export interface Selection {
  names: readonly string[];
  clients: readonly string[];
  /** A folder whose project files are included. */
  project?: string;
}

export const includes = (chosen: readonly string[], item: string | null): boolean =>
  chosen.length === 0 || (item !== null && chosen.includes(item));

export function isSelected({ names, clients }: Selection, server: ConfiguredServer): boolean {
  return includes(names, server.name) && [server.client, ...server.alsoReadBy].some((id) => includes(clients, id));
}

/** Whether a project's file applies in the folder that was asked for. */
export function isAskedProject({ project: asked }: Selection, project: string | null): boolean {
  return asked !== undefined && project !== null && isWithin(canonical(asked), canonical(project));
}

/** Administrators and plugins own the other scopes. */
export const isWritable = ({ scope }: Pick<ConfiguredServer, 'scope'>): boolean =>
  !['system', 'plugin'].includes(scope);

export function targetOf(
  machine: Machine,
  { files }: ClientsReading,
  { client, file }: ConfiguredServer,
): SyncTarget[] {
  const found = files.find((candidate) => candidate.path === file && candidate.client.id === client);
  return found ? [serversTarget(machine, found)] : [];
}

/** The target that the ledger remembers. */
export function targetAt(machine: Machine, { kind, client: id, file, rule }: TargetAddress): SyncTarget {
  if (kind === 'inventory') return inventoryTarget(machine);
  if (kind === 'api') {
    const api = enabledHttpClients(machine).find(({ url }) => url === file);
    if (!api) throw new UserError(`mcp-manager wrote to ${id} at ${file}. Put it back under \`httpClients\` first.`);
    return apiTarget(machine, api);
  }
  const client = loadClients(machine).clients.find((candidate) => candidate.id === id);
  if (!client) throw new UserError(`mcp-manager wrote to ${file}, but the descriptor of ${id} is gone. Put it back.`);
  if (kind === 'instructions') return instructionsTarget(machine, client, file);
  const fileRule = client.files.find(({ path }) => JSON.stringify(path) === rule);
  return serversTarget(machine, { client, path: file, rule: fileRule });
}

/** A file as plain text, whatever it holds. */
export function textTargetAt(machine: Machine, address: TargetAddress): TextTarget {
  const [{ file }, part] = [address, partAt(address)];
  if (part) return { address, change: async (edit, write) => changePart(file, part, edit, write) };
  const client = loadClients(machine).clients.find(({ id }) => id === address.client);
  const rule = client?.files.find(({ path }) => JSON.stringify(path) === address.rule);
  return {
    address,
    change: changer(machine.stateDir, { file, lock: client && rule && lockOf(client, rule) }),
  };
}

/** An entry that several clients read through a link counts once, for the first of them. */
export function eachEntryOnce(servers: readonly ConfiguredServer[]): ConfiguredServer[] {
  const realPaths = new Map([...new Set(servers.map(({ file }) => file))].map((file) => [file, canonical(file)]));
  const copies = groupBy(servers, ({ file, location }) => JSON.stringify([realPaths.get(file), location.entry]));
  return [...copies.values()].flatMap((same) => same.slice(0, 1));
}

/** The targets of these servers and of these remembered addresses, each file once. */
export function targetsOf(
  machine: Machine,
  reading: ClientsReading,
  servers: readonly ConfiguredServer[],
  remembered: readonly TargetAddress[] = [],
): SyncTarget[] {
  const firstOfFile = new Map(eachEntryOnce(servers).map((server) => [server.file, server]));
  const covered = new Set([...firstOfFile.keys()].map(canonical));
  const others = new Map(remembered.map((address) => [address.file, address]));
  for (const file of others.keys()) if (covered.has(canonical(file))) others.delete(file);
  return [
    ...[...firstOfFile.values()].flatMap((server) => targetOf(machine, reading, server)),
    ...[...others.values()].map((address) => targetAt(machine, address)),
  ];
}

/** The chosen clients' files that hold no readable server but have a problem, such as not parsing. */
export function brokenFiles(reading: ClientsReading, selection: Selection): ClientsReading['problems'] {
  const readable = new Set(reading.servers.map(({ file }) => file));
  const chosen = reading.files.filter(
    (file) =>
      isWritable(file) &&
      includes(selection.clients, file.client.id) &&
      (file.scope !== 'project' || isAskedProject(selection, file.project)),
  );
  return reading.problems.filter(({ file }) => !readable.has(file) && chosen.some(({ path }) => path === file));
}
