import { resolve } from 'node:path';
import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { readEntries, type ScopedEntry } from '../../plugins/entries/read.ts';
import { gatewayServerOf } from '../../plugins/entries/wrapper.ts';
import { configFile } from '../config/settings.ts';
import type { ConfiguredServer, Discovery } from '../core/inventory.ts';
import type { Machine } from '../core/machine.ts';
import { findClientFiles } from './client-files.ts';
import { ClientSettings } from './client-settings.ts';
import { loadClients } from './clients.ts';
import { Documents } from './documents.ts';
import type { ClientFile } from './files.ts';
import { applyPrecedence, type Sourced } from './precedence.ts';
import { canonical, currentProjects } from './projects.ts';
import { applyApprovals, applySwitches, switchOff } from './switches.ts';

export interface ClientsReading extends Discovery {
  clients: ClientDescriptor[];
  /** The files that exist, whether or not they hold servers. */
  files: ClientFile[];
}

/** Adds to an entry what is known of it from its place alone. A copy would cost more than reading it did. */
export function configuredServer(
  entry: ScopedEntry,
  { client, path, scope, project, plugin }: Pick<ClientFile, 'client' | 'path' | 'scope' | 'project' | 'plugin'>,
): ConfiguredServer {
  return Object.assign(entry, {
    name: plugin ? `plugin:${plugin.name}:${entry.name}` : entry.name,
    client: client.id,
    scope: entry.scope ?? scope,
    project: entry.project ?? project,
    file: path,
    alsoReadBy: [],
    disabledBy: null,
    disabledInProjects: [],
    disabledHere: null,
    admittedBy: null,
    approved: scope !== 'project',
    overriddenBy: null,
    definition: null,
    pluginRoot: plugin?.root ?? null,
  });
}

function readFiles(files: readonly ClientFile[], documents: Documents): Sourced[] {
  const found: Sourced[] = [];
  for (const source of files) {
    const { path, dialect, rule, project } = source;
    const { entries, toggles, faults } = readEntries(dialect, documents.read(path, dialect.format));
    // A shared file's faults are its owner's to report.
    for (const { message } of rule.shared ? [] : faults) documents.report(path, message);
    for (const { key } of dialect.format === 'json' ? dialect.sections : []) documents.reportRepeatedKeys(path, key);
    for (const { name, enabled } of toggles) {
      for (const { server } of found.filter((earlier) => earlier.server.name === name)) {
        if (!enabled) switchOff(server, project, path);
        else if (project === null) Object.assign(server, { enabled, disabledBy: null });
      }
    }
    for (const entry of entries) found.push({ source, server: configuredServer(entry, source) });
  }
  return found;
}

function readClient(
  machine: Machine,
  client: ClientDescriptor,
  documents: Documents,
  current: string[],
): { files: ClientFile[]; found: Sourced[] } {
  const { files, projects } = findClientFiles(machine, client, documents, current);
  const found = readFiles(files, documents);
  if (found.length === 0) return { files, found };
  const servers = found.map(({ server }) => server);
  const inUse = projects.filter(
    (project) => current.includes(project) || files.some((file) => file.project === project),
  );
  const settings = new ClientSettings(machine, client, documents, files, inUse);
  const exclusive = files.find(({ rule }) => rule.exclusive);
  for (const server of servers)
    if (exclusive && server.file !== exclusive.path) switchOff(server, null, exclusive.path);
  applySwitches(servers, settings);
  applyApprovals(servers, settings);
  applyPrecedence(found, current);
  return { files, found };
}

/** An entry that several clients load is listed once, under the client whose file it is. */
function withoutRepeats(found: readonly Sourced[]): ConfiguredServer[] {
  const keyOf = ({ file, location }: ConfiguredServer): string => JSON.stringify([canonical(file), location.entry]);
  const borrowed = found.filter(({ source }) => source.rule.shared).map(({ server }) => server);
  const servers = found.filter(({ source }) => !source.rule.shared).map(({ server }) => server);
  if (borrowed.length === 0) return servers;
  const owners = new Map(servers.map((server) => [keyOf(server), server]));
  for (const server of borrowed) {
    const owner = owners.get(keyOf(server));
    if (owner) owner.alsoReadBy.push(server.client);
    else {
      owners.set(keyOf(server), server);
      servers.push(server);
    }
  }
  return servers;
}

/** Our gateway starts a relay for an inventory server, as a bare `run NAME` does. */
function recogniseGateway(server: ConfiguredServer, { home }: Machine, documents: Documents): void {
  const name = gatewayServerOf(server.url);
  if (name === undefined || server.wrapper || !documents.inventoryEntry(home, name)) return;
  server.supervised = true;
  server.wrapper = { kind: 'inventory', name, home: null, words: [] };
}

/** Shows what a bare `run NAME` starts. */
function fillFromInventory(server: ConfiguredServer, machine: Machine, documents: Documents): void {
  if (server.wrapper?.kind !== 'inventory') return;
  const { name, home } = server.wrapper;
  // A project must not be able to pass off a config of its own as the user's.
  const elsewhere = home !== null && server.approved ? resolve(machine.userHome, home) : undefined;
  const file = configFile(elsewhere ?? machine.home);
  const data = documents.inventoryEntry(elsewhere ?? machine.home, name);
  if (data?.command === undefined && data?.url === undefined) {
    documents.report(
      server.file,
      `Server "${server.name}": it runs "${name}", for which ${file} has no valid command or URL.`,
    );
    return;
  }
  const { command, args, env, cwd, url, headers } = data;
  const transport = url === undefined ? 'stdio' : data.transport === 'sse' ? 'sse' : 'http';
  server.definition = { command, args, env, cwd, url, transport, headers };
  Object.assign(server, {
    transport,
    command: command ?? null,
    args: args ?? [],
    url: url ?? null,
    headers: headers ?? {},
  });
}

/** Every client's descriptor, files and servers. Reads only, and starts nothing. `texts` stand in for files. */
export function readClients(machine: Machine, texts?: ReadonlyMap<string, string>): ClientsReading {
  const { clients, problems } = loadClients(machine);
  const documents = new Documents(texts);
  const current = currentProjects(machine);
  const readings = clients.map((client) => readClient(machine, client, documents, current));
  const servers = withoutRepeats(readings.flatMap(({ found }) => found));
  for (const server of servers) {
    recogniseGateway(server, machine, documents);
    fillFromInventory(server, machine, documents);
  }
  return {
    clients,
    files: readings.flatMap(({ files }) => files),
    servers,
    problems: [...problems, ...documents.problems],
  };
}

/** Every server in every client's files. Reads only, and starts nothing. */
export async function discover(machine: Machine): Promise<Discovery> {
  const { servers, problems } = readClients(machine);
  return { servers, problems };
}
