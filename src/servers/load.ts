import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { type ClientsReading, readClients } from '../clients/discover.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { entryFor, holderOf } from '../config/own-options.ts';
import { secretsProblems } from '../config/secrets.ts';
import { redactorFor } from '../config/secrets-redactor.ts';
import { readAndKeepConfig } from '../config/state.ts';
import { liveRelays } from '../control/client.ts';
import type { RelayStatus } from '../control/protocol.ts';
import type { ConfiguredServer, FileProblem } from '../core/client-entries.ts';
import { parseDefinition, type ServerDefinition } from '../core/definition.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { InventoryEntry, Settings } from '../core/settings.ts';
import { withHostsAccounts } from '../share/look.ts';
import type { Context } from './context.ts';
import { entriesOfRelays } from './relay-entries.ts';

/** One server as users think of it: a definition, and the live connections made from it. Unredacted. */
export interface KnownServer extends ServerIdentity {
  /** Its entry in a client's file. */
  configured?: ConfiguredServer;
  /** The entry of this name in our own inventory. */
  entry?: InventoryEntry;
  /** What that entry starts, unless it only sets options. */
  definition?: ServerDefinition;
  /** Its client's. */
  descriptor?: ClientDescriptor;
  relays: RelayStatus[];
}

export interface LoadedServers {
  settings: Settings;
  clients: ClientDescriptor[];
  /** The clients' files, from which `servers` were made. */
  reading: ClientsReading;
  servers: KnownServer[];
  problems: FileProblem[];
  /** Knows every secret in the clients' files, in ours and in the environment. */
  redactor: Redactor;
}

/** Its client starts it without a relay. */
export const isDirect = ({ configured }: KnownServer): boolean => configured?.supervised === false;

/** The name by which its relays go, and under which its events are logged. */
export const loggedName = ({ configured, name }: KnownServer): string => configured?.wrapper?.name ?? name;

/** A broken config is reported by each thing that reads it. */
export function distinctProblems(problems: readonly FileProblem[]): FileProblem[] {
  return [...new Map(problems.map((problem) => [`${problem.file} ${problem.message}`, problem])).values()];
}

const PRECEDENCE = ['local', 'project', 'user', 'system', 'plugin'];

/** Of a client's entries of one name, the lowest wins. */
export const rankOf = (entry: ConfiguredServer | undefined): number => PRECEDENCE.indexOf(entry?.scope ?? '');

/** The configured server that a relay was launched from. A relay whose client is unnamed may be any client's. */
function originOf(relay: RelayStatus, namesakes: readonly KnownServer[]): KnownServer | undefined {
  const inReach = namesakes.filter(({ project }) => project === null || project === relay.project);
  const ofItsClient = inReach.filter(
    ({ client, configured }) => client === relay.client || configured?.alsoReadBy.includes(relay.client ?? ''),
  );
  const adopted = ofItsClient.filter(({ configured }) => configured?.supervised);
  const anyAdopted = inReach.filter(({ configured }) => configured?.supervised);
  const fallback = relay.client === null && anyAdopted.length === 1 ? anyAdopted : [];
  return (adopted.length > 0 ? adopted : fallback).sort((a, b) => rankOf(a.configured) - rankOf(b.configured))[0];
}

function join(
  { userHome }: Context,
  { servers: inFiles, clients }: ClientsReading,
  settings: Settings,
  relays: RelayStatus[],
  origins: ReadonlyMap<RelayStatus, ConfiguredServer>,
): KnownServer[] {
  const entries = new Map(Object.entries(settings.servers));
  const servers: KnownServer[] = [];
  const add = ({ name, client, project }: ServerIdentity, configured?: ConfiguredServer): KnownServer => {
    const entry = entryFor(entries.get(name), holderOf(configured), userHome);
    const definition = parseDefinition(entry);
    const descriptor = clients.find(({ id }) => id === client);
    const server = { name, client, project, configured, entry, definition, descriptor, relays: [] };
    servers.push(server);
    return server;
  };

  for (const server of inFiles) if (!server.isManager) add(server, server);
  for (const relay of relays) {
    const namesakes = servers.filter((server) => loggedName(server) === relay.name);
    const twin = namesakes.find(
      (other) => !other.configured && other.client === relay.client && other.project === relay.project,
    );
    const origin = origins.get(relay);
    const own = origin && servers.find(({ configured }) => configured === origin);
    (own ?? originOf(relay, namesakes) ?? twin ?? add(relay)).relays.push(relay);
  }
  const names = new Set(servers.map(({ name }) => name));
  for (const [name, entry] of entries) {
    if (!names.has(name) && parseDefinition(entry)) add({ name, client: null, project: null });
  }
  return servers.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
}

/** Everything known of every server: clients' files, our inventory and live relays. An operation loads it once. It starts nothing. */
export async function loadServers(context: Context, found = readClients(context)): Promise<LoadedServers> {
  readAndKeepConfig(context.stateDir);
  const { settings, problems } = loadSettingsInForce(context);
  const asked = await liveRelays(context);
  const live = { ...asked, relays: await withHostsAccounts(context, asked.relays) };
  const redactor = redactorFor(context, [...Object.values(settings.servers), ...found.servers]);
  for (const { env } of context.clientEnvironments ?? []) redactor.learnFrom({ clientEnv: env });
  return {
    settings,
    clients: found.clients,
    reading: found,
    servers: join(context, found, settings, live.relays, await entriesOfRelays(context, live.relays, found.servers)),
    problems: redactor.data([...problems, ...secretsProblems(context.stateDir), ...found.problems, ...live.problems]),
    redactor,
  };
}
