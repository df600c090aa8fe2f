import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { ambiguity, launchOf, matchServers, prefer, reasonNotToStart } from '../../servers/select.ts';
import { canonical, currentProjects } from '../../system/folders.ts';
import { type PackageLaunch, packageCommandOf } from '../../versions/command.ts';
import { writtenLaunchOf } from '../repair/failing.ts';

/** One place that names a package: a client's entry, or the inventory's with every client that runs it. */
export interface PackageEntry extends PackageLaunch {
  /** Stands for all of `servers`. */
  server: KnownServer;
  servers: KnownServer[];
  /** As the entry spells them, with its references. */
  args: readonly string[];
}

export interface SkippedEntry extends ServerIdentity {
  reason: string;
}

interface FoundEntries {
  entries: PackageEntry[];
  skipped: SkippedEntry[];
}

export const isOfInventory = ({ configured, definition }: KnownServer): boolean =>
  configured ? configured.wrapper?.kind === 'inventory' : definition !== undefined;

/** The same for all the servers that one entry defines. */
const placeOf = (server: KnownServer): unknown =>
  isOfInventory(server) ? (server.configured?.wrapper?.name ?? server.name) : (server.configured ?? server);

/** With the inventory's own entry, where only clients' copies of it stand for its name. */
export function withInventory(servers: readonly KnownServer[]): KnownServer[] {
  const unlisted = [...groupBy(servers, ({ name }) => name)].flatMap(([name, namesakes]) => {
    const { entry, definition } = namesakes[0] ?? {};
    if (!definition || namesakes.some(isOfInventory)) return [];
    return { name, client: null, project: null, entry, definition, relays: [] };
  });
  return [...servers, ...unlisted];
}

export function clientsUsing(entries: readonly PackageEntry[]): string[] {
  const clients = entries.flatMap(({ servers }) => servers.flatMap(({ client }) => client ?? []));
  return [...new Set(clients)].filter((client) => client !== OWN_CLIENT);
}

function entryOf(context: Context, servers: KnownServer[]): PackageEntry | undefined {
  const server = servers.find((one) => reasonNotToStart(one) === undefined) ?? servers[0];
  const written = server && writtenLaunchOf(server);
  const asWritten = written && packageCommandOf(written);
  if (!server || !written || !asWritten) return undefined;
  const reason = reasonNotToStart(server);
  if (reason) throw new UserError(`It was left alone, as ${reason}.`);
  const launch = launchOf(context, server);
  const called = launch.transport === 'stdio' ? packageCommandOf(launch) : undefined;
  if (launch.transport !== 'stdio' || called?.at !== asWritten.at)
    throw new UserError('Its client changes its command, so we cannot tell where the version stands.');
  return { server, servers, args: written.args, launch, called, stateDir: context.stateDir };
}

/** The entries, among these servers', that have a runner fetch a published package. */
export function packageEntries(context: Context, servers: readonly KnownServer[]): FoundEntries {
  const skipped: SkippedEntry[] = [];
  const entries = [...groupBy(servers, placeOf).values()].flatMap((same) => {
    try {
      return entryOf(context, same) ?? [];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      skipped.push(...same.map(({ name, client, project }) => ({ name, client, project, reason: error.message })));
      return [];
    }
  });
  return { entries, skipped };
}

/** Those of one name, in every client. Another project's namesake is meant only where there is no nearer one. */
export function entriesNamed(context: Context, known: readonly KnownServer[], selector: ServerSelector): FoundEntries {
  const { name, client, project } = selector;
  const servers = withInventory(known);
  const here = currentProjects({ ...context, cwd: context.caller.project ?? context.cwd });
  const isNear = ({ configured }: KnownServer): boolean =>
    !configured?.project || here.includes(canonical(configured.project));
  const isOfProject = ({ configured }: KnownServer): boolean => Boolean(configured?.project);
  const chosen = prefer(
    matchServers(context, servers, { name, client, project }),
    project === undefined ? isNear : isOfProject,
  );
  if (new Set(chosen.filter((one) => !isNear(one)).map((one) => one.project)).size > 1) throw ambiguity(name, chosen);
  // Whoever else runs one of these entries gets the change too.
  const places = new Set(chosen.map(placeOf));
  return packageEntries(
    context,
    servers.filter((server) => places.has(placeOf(server))),
  );
}
