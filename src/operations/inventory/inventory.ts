import { toDefinition } from '../../../plugins/entries/portable.ts';
import { type DefinedServer, type Drift, findDrift, findShared, type SharedServer } from '../../clients/compare.ts';
import { readClients } from '../../clients/discover.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import { configuredServer } from '../../clients/read-client.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import { readSecrets, secretsFile } from '../../config/secrets.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { configFile } from '../../config/settings.ts';
import { unreadEntries } from '../../config/unread-entries.ts';
import { advisedText } from '../../config/way-text.ts';
import type { ConfiguredServer, Discovery, FileProblem } from '../../core/client-entries.ts';
import { type DefinitionFields, parseDefinition } from '../../core/definition.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { comparable } from '../../servers/namesakes.ts';
import { idsOf } from '../../servers/select.ts';
import { type Notice, notice } from '../../sync/engine/plan.ts';
import { canonical, currentProjects } from '../../system/folders.ts';

/** How a server is reached. Of variables and headers it has only the names. */
export interface LaunchSummary extends Pick<ConfiguredServer, 'transport' | 'command' | 'args' | 'cwd' | 'url'> {
  envNames: string[];
  headerNames: string[];
}

export type ClientServerRow = LaunchSummary &
  Pick<
    ConfiguredServer,
    | 'name'
    | 'client'
    | 'scope'
    | 'project'
    | 'file'
    | 'enabled'
    | 'supervised'
    | 'isManager'
    | 'approved'
    | 'disabledBy'
    | 'disabledInProjects'
    | 'disabledHere'
    | 'overriddenBy'
    | 'alsoReadBy'
    | 'tools'
  > & {
    /** The relay was put in front of the entry's own command or URL, so it can be released. */
    adopted: boolean;
    /** Why its client starts no server in the working directory, or in the entry's own project. */
    untrusted: string | null;
  };

export interface OwnServerRow extends LaunchSummary {
  name: string;
  enabled: boolean;
  supervise: boolean;
  /** The clients that it is meant for; null is all. */
  clients: string[] | null;
  /** The clients that have a server of this name now. */
  presentIn: string[];
  why: string | null;
  notes: string | null;
}

export interface Inventory {
  servers: ClientServerRow[];
  own: OwnServerRow[];
  shared: SharedServer[];
  drift: Drift[];
  problems: FileProblem[];
  /** What was left out, and how to see it. */
  omitted: string[];
  /** For the page, in place of `omitted`. */
  unasked?: Notice[];
}

export function reachOf(source: ConfiguredServer | DefinitionFields, redactor: Redactor): LaunchSummary {
  const { command = null, args = [], cwd = null, url = null, transport, env = {}, headers = {} } = source;
  return {
    transport: url === null ? 'stdio' : transport === 'sse' ? 'sse' : 'http',
    command: command && redactor.text(command),
    args: redactor.data(args),
    cwd: cwd && redactor.text(cwd),
    url: url && redactor.text(url),
    envNames: Object.keys(env),
    headerNames: Object.keys(headers),
  };
}

function clientRow(server: ConfiguredServer, redactor: Redactor): ClientServerRow {
  const { name, client, scope, project, file, enabled, supervised, isManager, approved, tools } = server;
  const { disabledBy, disabledInProjects, disabledHere, distrust, overriddenBy, alsoReadBy } = server;
  const reach = reachOf(server.definition ?? server, redactor);
  if (server.transport === 'stdio') reach.envNames.push(...server.forwardedEnv);
  reach.headerNames.push(...Object.keys(server.headersFromEnv));
  const adopted = server.wrapper !== null && server.wrapper.kind !== 'inventory';
  const state = { enabled, supervised, adopted, isManager, approved, disabledBy, disabledInProjects, overriddenBy };
  // A project's own entry is not approved instead.
  const here = {
    disabledHere: disabledHere ?? ((approved && distrust?.by) || null),
    untrusted: distrust?.reason ?? null,
  };
  return Object.assign({ name, client, scope, project, file }, reach, state, here, { alsoReadBy, tools });
}

function ownRows(entries: [string, InventoryEntry][], servers: ConfiguredServer[], redactor: Redactor): OwnServerRow[] {
  const byName = groupBy(servers, ({ name }) => name);
  return entries.map(([name, entry]) => ({
    name,
    ...reachOf(entry, redactor),
    enabled: entry.enabled !== false,
    supervise: entry.supervise !== false,
    clients: entry.clients ?? null,
    presentIn: [...new Set(byName.get(name)?.map(({ client }) => client))],
    ...redactor.data({ why: entry.why ?? null, notes: entry.notes ?? null }),
  }));
}

/** The definition that each client uses in the working directory. Another project's namesake is no drift. */
function copiesInUse(context: Context, servers: ConfiguredServer[]): DefinedServer[] {
  const current = currentProjects(context);
  const appliesHere = ({ project }: ConfiguredServer): boolean =>
    project === null || current.includes(canonical(project));
  return servers
    .filter((server) => !server.isManager && server.overriddenBy === null && appliesHere(server))
    .map((server) => ({
      name: server.name,
      client: server.client,
      definition:
        server.definition ?? toDefinition(server, { userHome: context.userHome, project: server.project }).definition,
    }));
}

/** A client that starts its servers on being asked for them is asked only by name, and with the user's yes. */
async function askHttpClients(context: Context, only: string | undefined): Promise<Discovery & { unasked: Notice[] }> {
  const found: Discovery & { unasked: Notice[] } = { servers: [], problems: [], unasked: [] };
  for (const { client, url, list } of enabledHttpClients(context)) {
    if (only !== undefined && only !== client.id) continue;
    const warning = `${client.name} starts every enabled server when it is asked for them.`;
    if (client.api?.listingStarts && (only === undefined || (await context.confirm(`${warning} Ask it?`)) !== 'yes')) {
      found.unasked.push(notice('skipped', warning, {}, { kind: 'ask-client', client: client.id }));
      continue;
    }
    try {
      const source = { client, path: url, scope: 'user', project: null } as const;
      found.servers.push(...(await list()).map((entry) => configuredServer(entry, source)));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      found.problems.push({ file: url, message: error.message });
    }
  }
  return found;
}

function storedSecrets({ stateDir }: Context, problems: FileProblem[]): Record<string, string> {
  try {
    return readSecrets(stateDir);
  } catch (error) {
    problems.push({ file: secretsFile(stateDir), message: messageOf(error) });
    return {};
  }
}

/** Every client's servers and our own, with what they share and where they differ. It changes and starts nothing. */
export async function inventory(context: Context, { client }: { client?: string } = {}): Promise<Inventory> {
  const { settings, problems } = loadSettingsInForce(context);
  const inFiles = readClients(context);
  const ids = idsOf(inFiles.clients);
  if (client !== undefined && !ids.includes(client)) throw unknownName('client', client, ids);
  const overHttp = await askHttpClients(context, client);
  const servers = [...inFiles.servers, ...overHttp.servers];
  const listed = { ...settings.servers, ...unreadEntries(context.stateDir) };
  const entries = Object.entries(listed).filter(([, entry]) => parseDefinition(entry));

  const secrets = storedSecrets(context, problems);
  const redactor = redactorFor(context, [
    ...Object.values(listed),
    ...servers.flatMap((server) => [server, server.definition ?? {}]),
  ]);
  const copies = [
    ...entries.map(([name, definition]) => ({ name, client: null, definition })),
    ...copiesInUse(context, servers),
  ].map((copy) => ({ ...copy, definition: comparable(copy.definition, secrets) }));

  const concerns = (clients: readonly string[]): boolean => client === undefined || clients.includes(client);
  const isOthers = (file: string): boolean => {
    const readers = inFiles.files.flatMap((found) => (found.path === file ? found.client.id : []));
    return readers.length > 0 && !concerns(readers);
  };
  const fileProblems = inFiles.problems.filter(
    ({ file }) => !isOthers(file) && !(file === configFile(context.stateDir) && problems.length > 0),
  );
  return {
    servers: servers
      .filter((server) => concerns([server.client, ...server.alsoReadBy]))
      .map((server) => clientRow(server, redactor)),
    own: ownRows(entries, servers, redactor).filter(({ clients }) => concerns(clients ?? ids)),
    shared: findShared(copies).filter(({ clients }) => concerns(clients)),
    drift: findDrift(copies).filter(({ variants }) => concerns(variants.flat())),
    problems: [...problems, ...fileProblems, ...overHttp.problems].map(({ file, message }) => ({
      file,
      message: redactor.text(message),
    })),
    omitted: context.caller.isPage ? [] : overHttp.unasked.map((item) => advisedText(item)),
    ...(context.caller.isPage && { unasked: overHttp.unasked }),
  };
}
