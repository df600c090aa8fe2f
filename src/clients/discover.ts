import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { gatewayServerOf } from '../../plugins/entries/wrapper.ts';
import { ALL_SERVERS, entryInForce, isInProjects, resolvedFolder } from '../config/projects.ts';
import { configFile } from '../config/settings.ts';
import { isExcepted, isSwitchedOff } from '../config/switched-off.ts';
import type { ConfiguredServer, Discovery, FileProblem } from '../core/client-entries.ts';
import { parseDefinition } from '../core/definition.ts';
import type { Machine } from '../core/machine.ts';
import { canonical, currentProjects } from '../system/folders.ts';
import { loadClients } from './descriptors.ts';
import { Documents } from './documents.ts';
import { type ClientFile, isInstalled } from './files.ts';
import { stateDirOf } from './launch-view.ts';
import type { Sourced } from './precedence.ts';
import { type ClientReading, readClient } from './read-client.ts';

export interface ClientsReading extends Discovery {
  clients: ClientDescriptor[];
  /** The files that exist, whether or not they hold servers. */
  files: ClientFile[];
  /** By client id. */
  readings: Map<string, ClientReading>;
}

/** A file that another client loads need not suit a client that the user does not have. */
function faultsThatMatter(machine: Machine, readings: readonly ClientReading[]): FileProblem[] {
  const borrowed = readings.flatMap(({ found }) => found.filter(({ source }) => source.rule.shared));
  const loadedElsewhere = new Set(borrowed.map(({ source }) => source.path));
  return readings.flatMap(({ faults, settings: { client } }) =>
    faults.filter(({ file }) => !loadedElsewhere.has(file) || isInstalled(machine, client)),
  );
}

/** An entry that several clients load is listed once, under the client whose file it is. */
function withoutRepeats(found: readonly Sourced[]): ConfiguredServer[] {
  const keyOf = ({ file, location }: ConfiguredServer): string => JSON.stringify([canonical(file), location.entry]);
  const borrowed = found.filter(({ source }) => source.rule.shared).map(({ server }) => server);
  const servers = found.filter(({ source }) => !source.rule.shared).map(({ server }) => server);
  if (borrowed.length === 0) return servers;
  // An override is one client's, so the others still run the entry on their own.
  const owners = new Map(servers.filter(({ override }) => !override).map((server) => [keyOf(server), server]));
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
function recogniseGateway(server: ConfiguredServer, { stateDir }: Machine, documents: Documents): void {
  const name = gatewayServerOf(server.url);
  if (name === undefined || server.wrapper || !documents.inventoryEntry(stateDir, name)) return;
  server.supervised = true;
  server.wrapper = { kind: 'inventory', name, stateDir: null, argv: [] };
}

/** Shows what a bare `run NAME` starts. */
function fillFromInventory(server: ConfiguredServer, machine: Machine, documents: Documents): void {
  if (server.wrapper?.kind !== 'inventory') return;
  const { name } = server.wrapper;
  // A project must not be able to pass off a config of its own as the user's.
  const folder = server.approved ? stateDirOf(server.wrapper, machine) : machine.stateDir;
  const definition = parseDefinition(documents.inventoryEntry(folder, name));
  if (!definition) {
    const fault = `it runs "${name}", for which ${configFile(folder)} has no valid command or URL`;
    documents.report(server.file, `Server "${server.name}": ${fault}.`);
    return;
  }
  const none = { command: null, args: [], url: null, headers: {} };
  const repeated =
    definition.transport === 'stdio'
      ? { command: definition.command, args: definition.args ?? [] }
      : { url: definition.url, headers: definition.headers ?? {} };
  Object.assign(server, { definition, transport: definition.transport, ...none, ...repeated });
}

/** A relay that our config switches off starts nothing, whatever its client's entry says. */
function applyOurSwitch(server: ConfiguredServer, machine: Machine, documents: Documents, current: string[]): void {
  const { wrapper, client, enabled, project } = server;
  if (!wrapper || !enabled) return;
  const folder = server.approved ? stateDirOf(wrapper, machine) : machine.stateDir;
  const [own, ofAll] = [wrapper.name, ALL_SERVERS].map((name) => documents.inventoryEntry(folder, name));
  const entry = entryInForce(own, ofAll, machine.userHome);
  const offIn = Object.entries(entry.byProject ?? {}).flatMap(([one, limits]) =>
    isSwitchedOff(limits, client, true) ? resolvedFolder(one, machine.userHome) : [],
  );
  const isOffIn = (one: string | null): boolean => one !== null && isInProjects(offIn, one, machine.userHome);
  const isOff = isSwitchedOff(entry, client, wrapper.kind === 'inventory');
  if ((isOff && !isExcepted(entry, project, machine.userHome)) || isOffIn(project)) {
    server.enabled = false;
    server.disabledBy = configFile(folder);
    return;
  }
  if (project === null) server.disabledInProjects = [...new Set([...server.disabledInProjects, ...offIn])];
  if (isOffIn(machine.cwd) && (project === null || current.includes(canonical(project))))
    server.disabledHere ??= configFile(folder);
}

/** Every client's descriptor, files and servers. Reads only, and starts nothing. `texts` stand in for files. */
export function readClients(machine: Machine, texts?: ReadonlyMap<string, string>): ClientsReading {
  const { clients, problems } = loadClients(machine);
  const documents = new Documents(texts);
  const current = currentProjects(machine);
  const readings = clients.map((client) => readClient(machine, client, documents, current));
  const servers = withoutRepeats(readings.flatMap(({ found }) => found));
  for (const { file, message } of faultsThatMatter(machine, readings)) documents.report(file, message);
  for (const server of servers) {
    recogniseGateway(server, machine, documents);
    fillFromInventory(server, machine, documents);
    applyOurSwitch(server, machine, documents, current);
  }
  return {
    clients,
    files: readings.flatMap(({ files }) => files),
    readings: new Map(readings.map((reading) => [reading.settings.client.id, reading])),
    servers,
    problems: [...problems, ...documents.problems],
  };
}
