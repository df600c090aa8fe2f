import { resolve } from 'node:path';
import { OWN_CLIENT } from '../../plugins/client-names.ts';
import { launchInClient } from '../clients/launch.ts';
import { stateDirOf } from '../clients/launch-view.ts';
import { awaitsApproval } from '../clients/switches.ts';
import { resolveLaunch } from '../config/resolve.ts';
import { problemText } from '../core/client-entries.ts';
import { UserError } from '../core/errors.ts';
import type { Launch, ServerIdentity, ServerSelector } from '../core/servers.ts';
import { unknownName } from '../core/unknown-name.ts';
import { recordedPath } from '../launcher/launcher.ts';
import type { EventLog } from '../store/reader.ts';
import { withWorkingPath } from '../system/search-path.ts';
import { asItsClient } from './client-environment.ts';
import type { Context } from './context.ts';
import type { KnownServer, LoadedServers } from './load.ts';

export function describeServer({ name, client, project }: ServerIdentity): string {
  const where = [client && `client ${client}`, project && `project ${project}`].filter(Boolean).join(', ');
  return where ? `${name} (${where})` : name;
}

export const namesOf = (items: readonly { name: string }[]): string[] => items.map(({ name }) => name);
export const idsOf = (clients: readonly { id: string }[]): string[] => clients.map(({ id }) => id);

export function checkKnown(kind: string, names: readonly string[], known: readonly string[], aside = ''): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UserError(unknownName(kind, unknown, known).message + aside);
}

export const unknownServer = (name: string, servers: readonly KnownServer[]): UserError =>
  unknownName('server', name, namesOf(servers));

/** The server as one project has it: undefined if it belongs to another, and without other projects' relays. */
function seenFrom(project: string, server: KnownServer): KnownServer | undefined {
  if (server.project !== null && server.project !== project) return undefined;
  return { ...server, relays: server.relays.filter((relay) => relay.project === project) };
}

/** The servers that match what was given. Anything may be left out. */
export function filterServers(
  context: Context,
  servers: readonly KnownServer[],
  selector: Partial<ServerSelector>,
): KnownServer[] {
  const { name, client, project } = selector;
  return servers
    .filter(
      (server) => (name === undefined || server.name === name) && (client === undefined || server.client === client),
    )
    .flatMap((server) => (project === undefined ? server : (seenFrom(resolve(context.cwd, project), server) ?? [])));
}

/** Like `filterServers`, but a name that matches none is an error that names what there is. */
export function matchServers(
  context: Context,
  servers: readonly KnownServer[],
  selector: Partial<ServerSelector>,
): KnownServer[] {
  if (selector.name === undefined) return filterServers(context, servers, selector);
  const named = filterServers(context, servers, { name: selector.name });
  if (named.length === 0) throw unknownServer(selector.name, servers);
  const matching = filterServers(context, named, selector);
  if (matching.length > 0) return matching;
  throw new UserError(
    `That client or project has no "${selector.name}". There is: ${named.map(describeServer).join('; ')}.`,
  );
}

/** Those that pass the test, or all where none does. */
export function prefer<T>(items: T[], test: (item: T) => boolean): T[] {
  return items.some(test) ? items.filter(test) : items;
}

/** The servers that a name means to this caller: its own client's and project's, where it has one of that name. */
export function callersServers(
  context: Context,
  servers: readonly KnownServer[],
  selector: ServerSelector,
): KnownServer[] {
  const { client, project } = context.caller;
  let chosen = matchServers(context, servers, selector);
  chosen = prefer(chosen, (server) => server.client !== OWN_CLIENT);
  if (client !== undefined) chosen = prefer(chosen, (server) => server.client === client);
  if (project !== undefined && selector.project === undefined) {
    const here = filterServers(context, chosen, { project });
    const liveHere = here.some(({ relays }) => relays.length > 0);
    const liveElsewhere = chosen.some((server) => server.project === null && server.relays.length > 0);
    // A user-wide server that runs only in other projects is still the one that is meant.
    const withAllRelays = chosen.filter((server) => server.project === null || server.project === project);
    if (here.length > 0) chosen = !liveHere && liveElsewhere ? withAllRelays : here;
  }
  const shadowed = (server: KnownServer): boolean =>
    server.project === null &&
    chosen.some((other) => other.client === server.client && other.project !== null && !other.configured?.overriddenBy);
  return prefer(chosen, (server) => server.relays.length > 0 || !(server.configured?.overriddenBy || shadowed(server)));
}

export function ambiguity(name: string, choices: readonly ServerIdentity[]): UserError {
  const listed = [...new Set(choices.map(describeServer))].join('; ');
  return new UserError(`"${name}" is more than one server: ${listed}. Choose with client or project.`);
}

/** For a job that any of several servers would do equally well, as where several clients have the very same entry. */
interface Equivalence {
  /** Equal for such servers, and undefined for one that cannot do the job. */
  keyOf(server: KnownServer): string | undefined;
  isBest(server: KnownServer): boolean;
}

/** The one server that a name means to this caller. Several are refused with the choices. */
export function selectServer(
  context: Context,
  servers: readonly KnownServer[],
  selector: ServerSelector,
  equivalence?: Equivalence,
): KnownServer {
  const chosen = callersServers(context, servers, selector);
  const able = chosen.filter((server) => equivalence?.keyOf(server) !== undefined);
  const areEquivalent = equivalence && new Set(able.map(equivalence.keyOf)).size === 1;
  const [only, another] = areEquivalent
    ? prefer(able, equivalence.isBest).slice(0, 1)
    : prefer(chosen, ({ configured }) => configured?.enabled !== false);
  if (!only || another) throw ambiguity(selector.name, chosen);
  return only;
}

/**
 * The servers that a diagnosis or a probe chooses from. A project's entry that its client has not approved is not
 * loaded, so it does not hide the user's own. A name that is not found may stand in a file that could not be read.
 */
export function candidatesFor(
  context: Context,
  { servers, problems }: LoadedServers,
  selector: ServerSelector,
): KnownServer[] {
  const unread = problems.map((problem) => `\n${problemText(problem)}`);
  checkKnown('server', [selector.name], namesOf(servers), unread.join(''));
  const loaded = servers.filter(({ configured, relays }) => relays.length > 0 || configured?.approved !== false);
  const project = selector.project ?? context.caller.project;
  return filterServers(context, loaded, { ...selector, project }).length > 0 ? loaded : servers;
}

/** A project's entry that its client may well run, though we have no record of its approval. */
export const isApprovalUnseen = ({ configured, descriptor }: KnownServer): boolean =>
  configured?.approved === false && !awaitsApproval(configured, descriptor);

/** Why we may not start this server on our own account, if we may not. */
export function reasonNotToStart(server: KnownServer): string | undefined {
  const { configured, entry, definition } = server;
  if (isApprovalUnseen(server))
    return `it comes from ${configured?.file}, and we cannot see that its client has approved it`;
  if (configured && !configured.approved) return `it comes from ${configured.file}, which its client has not approved`;
  if ((configured ?? entry)?.enabled === false) return 'it is disabled';
  if (configured?.disabledHere) return 'it is disabled in this project';
  if (!configured && !definition) return 'no file that we know defines it';
  return undefined;
}

/**
 * How its client would start it, with the PATH recorded at adoption where a relay would fall back on that.
 * Check `reasonNotToStart` before running this.
 */
export function launchOf(context: Context, server: KnownServer): Launch {
  const { configured, definition } = server;
  if (!configured) return resolveLaunch(definition, context);
  const launch = launchInClient(asItsClient(context, server), configured);
  const { wrapper } = configured;
  if (!wrapper || launch.transport !== 'stdio' || context.platform === 'win32') return launch;
  const path = recordedPath({ stateDir: stateDirOf(wrapper, context) });
  return path ? withWorkingPath(launch, path) : launch;
}

/** Whose events a name means: the caller's own client's and project's, where the log has any. */
export function selectLogged(
  { caller }: Context,
  servers: readonly KnownServer[],
  { name, client, project }: ServerSelector,
  log: EventLog,
): ServerSelector {
  const isLogged = (selector: ServerSelector): boolean => log.events({ ...selector, limit: 1 }).length > 0;
  // A server that a relay once ran from the command line is in no file, and still has a history.
  if (!namesOf(servers).includes(name) && !isLogged({ name }))
    throw unknownName('server', name, [...namesOf(servers), ...log.names()]);
  const narrowed = (wider: ServerSelector, limit: Partial<ServerSelector>): ServerSelector =>
    isLogged({ ...wider, ...limit }) ? { ...wider, ...limit } : wider;
  const ofClient = narrowed({ name, client, project }, { client: client ?? caller.client });
  return narrowed(ofClient, { project: project ?? caller.project });
}
