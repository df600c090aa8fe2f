import { resolve } from 'node:path';
import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { readRecords, type StoredRecord } from '../../catalog/records.ts';
import { isToolShown, toolListsIn } from '../../catalog/tool-lists.ts';
import { doubtOfProject } from '../../clients/project-awareness.ts';
import { awaitsApproval } from '../../clients/switches.ts';
import {
  ALL_SERVERS,
  entryInForce,
  hasFolderLimits,
  isInProjects,
  limitsIn,
  optInFolders,
  ownerOf,
  resolvedFolder,
  withOwnTools,
} from '../../config/projects.ts';
import { reasonOffIn } from '../../config/switched-off.ts';
import type { ConfiguredServer, FileProblem } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { InventoryEntry, ToolLists } from '../../core/settings.ts';
import { printable } from '../../core/text.ts';
import { estimateTokens } from '../../core/tokens.ts';
import type { Context } from '../../servers/context.ts';
import { type LoadedServers, loadServers } from '../../servers/load.ts';
import { statOf } from '../../system/disk.ts';
import { canonical, currentProjects, withoutTilde } from '../../system/folders.ts';

/** One client's entry of a server, as a folder gets it. */
interface SetClient {
  client: string;
  supervised: boolean;
  /** Why the client does not offer it here. Null where it does. */
  off: string | null;
}

export interface SetServer {
  name: string;
  /** Some client offers it here. */
  enabled: boolean;
  /** It is on only because it has no relay: the folder gets chosen servers alone, and this is none. */
  isUnchosen: boolean;
  /** Empty for a server that only the inventory has. */
  clients: SetClient[];
  /** Our lists that hold here in every client. */
  lists: ToolLists[];
  /** As it last listed them. Null where it never has. */
  tools: { name: string; shown: boolean; tokens: number }[] | null;
  /** Of the tools that are shown. */
  tokens: number | null;
}

/** The servers and tools that clients get in one folder. */
export interface ProjectSet {
  project: string;
  /** It gets only the servers that were chosen for it. */
  isOptIn: boolean;
  servers: SetServer[];
  /** A sentence for each client in which this folder's limits do not hold, or may not. */
  unreached: string[];
  /** The folders that have limits of their own, under `byProject`. */
  limited: string[];
  /** The folders that have servers of their own, or a window open. */
  known: string[];
  problems: FileProblem[];
}

/** The folder that a request is about: the one that it names, or else the caller's. */
function askedFolder({ cwd, caller, userHome, projects }: Context, project: string | undefined): string {
  const folder = canonical(resolve(cwd, withoutTilde(project ?? caller.project ?? projects?.[0] ?? cwd, userHome)));
  if (!statOf(folder)?.isDirectory()) throw new UserError(`${folder} is not a folder.`);
  return folder;
}

function reasonOff(
  { userHome, cwd }: Context,
  server: ConfiguredServer,
  entry: InventoryEntry | undefined,
  { clients }: LoadedServers,
): string | null {
  const { wrapper, client, enabled, disabledBy, disabledHere } = server;
  const ours = wrapper && reasonOffIn(entry, { client, project: cwd }, wrapper.kind === 'inventory', userHome);
  if (ours) return ours;
  if (
    awaitsApproval(
      server,
      clients.find(({ id }) => id === client),
    )
  )
    return 'its client has not approved it';
  if (enabled && !disabledHere) return null;
  const setting = disabledHere ?? disabledBy;
  return setting ? `it is switched off by ${setting}` : 'it is switched off in its entry';
}

function setServer(
  there: Context,
  known: LoadedServers,
  name: string,
  entries: ConfiguredServer[],
  records: StoredRecord[],
): SetServer {
  const { cwd: project, userHome } = there;
  const { servers } = known.settings;
  const entry = entryInForce(Object.hasOwn(servers, name) ? servers[name] : undefined, servers[ALL_SERVERS], userHome);
  const clients = entries.map((server) => ({
    client: server.client,
    supervised: server.supervised,
    off: reasonOff(there, server, entry, known),
  }));
  const entryOf = (server: ConfiguredServer | undefined): InventoryEntry =>
    withOwnTools(entry, ownerOf(server), userHome);
  const lists = toolListsIn(entries.every(ownerOf) ? entryOf(entries[0]) : entry, { client: null, project }, userHome);
  const isShown = (tool: string): boolean =>
    entries.length === 0
      ? isToolShown(tool, lists)
      : entries.some((server) =>
          isToolShown(
            tool,
            toolListsIn(
              server.wrapper ? entryOf(server) : undefined,
              { client: server.client, project },
              userHome,
              server.tools,
            ),
          ),
        );
  const stored = records.find(({ record }) => record.seenBy.some((who) => who.project === project)) ?? records[0];
  const tools = stored?.record.latest.tools.map(({ definition }) => ({
    name: printable(definition.name),
    shown: isShown(definition.name),
    tokens: estimateTokens(definition),
  }));
  const enabled = clients.some(({ off }) => off === null);
  const optIn = optInFolders(servers[ALL_SERVERS]);
  const isLeftOut = limitsIn(entry, project, userHome).some(([, limits]) => limits.enabled === false);
  return {
    name,
    enabled,
    isUnchosen: enabled && isLeftOut && isInProjects(optIn, project, userHome),
    clients,
    lists: lists.map(({ allow, deny }) => ({ allow, deny })),
    tools: tools ?? null,
    tokens: tools?.reduce((sum, { shown, tokens }) => sum + (shown ? tokens : 0), 0) ?? null,
  };
}

/** It starts nothing. */
export async function projectSet(context: Context, request: { project?: string } = {}): Promise<ProjectSet> {
  const project = askedFolder(context, request.project);
  const there = { ...context, cwd: project };
  const known = await loadServers(there);
  const current = currentProjects(there);
  const here = known.servers.filter(({ configured, definition }) =>
    configured
      ? !configured.overriddenBy && (configured.project === null || current.includes(canonical(configured.project)))
      : definition,
  );
  const records = groupBy(readRecords(context.stateDir).records, ({ record }) => record.name);
  const servers = [...groupBy(here, ({ name }) => name)].map(([name, namesakes]) =>
    setServer(
      there,
      known,
      name,
      namesakes.flatMap(({ configured }) => configured ?? []),
      records.get(name) ?? [],
    ),
  );
  const distinct = (folders: string[]): string[] =>
    [...new Set(folders.map((folder) => resolvedFolder(folder, context.userHome)))].sort();
  const limited = Object.values(known.settings.servers).flatMap(({ byProject = {} }) => Object.keys(byProject));
  const named = Object.values(known.settings.servers).flatMap(({ projects = [] }) => projects);
  const seen = known.servers.flatMap((server) =>
    [server, ...server.relays].flatMap(({ client, project: folder }) => (client !== OWN_CLIENT && folder) || []),
  );
  const unreached = here.flatMap(({ configured, descriptor, entry }) => {
    const inForce = entryInForce(entry, known.settings.servers[ALL_SERVERS], context.userHome);
    const isLimited = hasFolderLimits({ byProject: Object.fromEntries(limitsIn(inForce, project, context.userHome)) });
    return (configured?.wrapper && isLimited && doubtOfProject(descriptor, configured)) || [];
  });
  return known.redactor.data({
    project,
    isOptIn: isInProjects(optInFolders(known.settings.servers[ALL_SERVERS]), project, context.userHome),
    servers,
    unreached: [...new Set(unreached)],
    limited: distinct(limited),
    known: distinct([...named, ...seen, ...(context.projects ?? [])]),
    problems: known.problems,
  });
}
