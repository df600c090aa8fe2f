import { OWN_CLIENT } from '../../plugins/client-names.ts';
import { toolListsIn } from '../catalog/tool-lists.ts';
import { withOptIn } from '../config/opt-in.ts';
import { entryFor, holderOf } from '../config/own-options.ts';
import { isExcepted, reasonOffIn } from '../config/switched-off.ts';
import { parseDefinition } from '../core/definition.ts';
import { UserError } from '../core/errors.ts';
import type { ToolLists } from '../core/settings.ts';
import type { Context } from './context.ts';
import type { KnownServer, LoadedServers } from './load.ts';
import { filterServers, reasonNotToStart, selectServer, unknownServer } from './select.ts';

/** On whose behalf a tool is called: the user in person, or the assistant in the calling client. */
export type Principal = 'user' | 'assistant';

export interface CallTarget {
  server: KnownServer;
  /** A tool must pass them all. */
  lists: ToolLists[];
}

const refused = (name: string, reason: string): UserError =>
  new UserError(`"${name}" cannot be called from here: ${reason}.`);

function fromInventory({ userHome }: Context, { settings }: LoadedServers, name: string): KnownServer | undefined {
  const named = Object.hasOwn(settings.servers, name) ? settings.servers[name] : undefined;
  const entry = entryFor(named, holderOf(undefined), userHome);
  const definition = parseDefinition(entry);
  return definition && { name, client: null, project: null, entry, definition, relays: [] };
}

/** The calling client's own entry where it has one, and otherwise the inventory's if that is meant for it. */
function forClient(context: Context, known: LoadedServers, name: string, inProject: KnownServer[]): KnownServer {
  const { client } = context.caller;
  const own = inProject.filter(
    ({ configured }) =>
      client !== undefined && [configured?.client, ...(configured?.alsoReadBy ?? [])].includes(client),
  );
  const entry = own.find(({ configured }) => !configured?.overriddenBy) ?? own[0];
  if (entry && entry.configured?.wrapper?.kind !== 'inventory') return entry;
  const ours = fromInventory(context, known, name);
  const meantFor = ours?.entry?.clients;
  if (ours && (meantFor === undefined || meantFor.includes(client ?? ''))) return entry ?? ours;
  throw refused(name, `it is not meant for ${client ?? 'every client, and this one has not said which it is'}`);
}

/** Why the caller's project does not get this server, if it does not. The page is in no project, so any will do. */
export function reasonNotInProject(context: Context, { configured, entry, client }: KnownServer): string | undefined {
  const { caller, cwd, userHome, projects = [] } = context;
  const others = caller.isPage && caller.project === undefined ? projects : [];
  const limits = withOptIn(context, entry);
  const isOfInventory = !configured || configured.wrapper?.kind === 'inventory';
  const reasons = [caller.project ?? cwd, ...others].map((project) =>
    reasonOffIn(limits, { client: client ?? caller.client ?? null, project }, isOfInventory, userHome),
  );
  return reasons.includes(undefined) ? undefined : reasons[0];
}

/** The server that a name means for a call. Throws where it may not be called. */
export function resolveCallTarget(
  context: Context,
  known: LoadedServers,
  name: string,
  principal: Principal,
): CallTarget {
  const { client, project = context.cwd } = context.caller;
  const named = known.servers.filter((server) => server.name === name && server.client !== OWN_CLIENT);
  if (named.length === 0 && !fromInventory(context, known, name)) throw unknownServer(name, known.servers);
  const inProject = filterServers(context, named, { project }).filter(({ configured }) => configured);
  const server =
    principal === 'user' && client === undefined
      ? (fromInventory(context, known, name) ??
        selectServer(context, inProject.length > 0 ? inProject : named, { name }))
      : forClient(context, known, name, inProject);

  const isDisabled = server.entry?.enabled === false && !isExcepted(server.entry, server.project, context.userHome);
  const isOff = isDisabled || server.configured?.disabledInProjects.includes(project);
  const reason = isOff ? 'it is disabled' : (reasonNotToStart(server) ?? reasonNotInProject(context, server));
  if (reason !== undefined) throw refused(name, reason);
  if (server.configured?.sandboxed) throw refused(name, 'its client runs it in a sandbox, and we would not');
  const where = { client: client ?? server.client, project };
  return { server, lists: toolListsIn(server.entry, where, context.userHome, server.configured?.tools) };
}

/** The server behind a relay that the user chose. It runs already, and its relay holds it to its limits. */
export function targetBehind(context: Context, known: LoadedServers, name: string, id: string): CallTarget {
  for (const server of known.servers.filter((one) => one.name === name)) {
    const relay = server.relays.find((one) => one.relay === id && one.logsCalls);
    if (relay) return { server, lists: toolListsIn(server.entry, relay, context.userHome, server.configured?.tools) };
  }
  throw refused(name, 'the copy that you chose has ended');
}
