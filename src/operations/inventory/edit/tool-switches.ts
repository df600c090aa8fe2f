import { dialectOf } from '../../../../plugins/descriptor.ts';
import { readRecords } from '../../../catalog/records.ts';
import { isToolShown, toolListsIn } from '../../../catalog/tool-lists.ts';
import { ownerOf, withOwnTools } from '../../../config/projects.ts';
import { groupBy } from '../../../core/group-by.ts';
import type { InventoryEntry } from '../../../core/settings.ts';
import type { Context } from '../../../servers/context.ts';
import { rankOf } from '../../../servers/load.ts';
import { foreignOwner } from '../../../sync/edit/jobs.ts';
import { isWithin } from '../../../system/folders.ts';
import { allPlaces, type Place } from './places.ts';

interface HiddenTool {
  name: string;
  /** The patterns that hide it, which must go for it to be shown. */
  patterns: string[];
  /** A list for all clients hides it. */
  isForAll: boolean;
}

/** Which of a server's tools one client gets. */
export interface ClientSwitches {
  client: string;
  clientName: string;
  /** Set where the entry is a project's own. */
  project: string | null;
  /** `relay` hides a tool at once. `entry` is the client's own list, which it reads as it connects. */
  by: 'relay' | 'entry' | null;
  /** Why the entry is not the user's to change, where it is not. */
  owner: string | null;
  /** The other clients that load this same entry, and so get the same tools. */
  alsoReadBy: string[];
  hidden: HiddenTool[];
  /** The further tools that the limits of the project hide there. */
  hiddenInFolder: string[];
}

/** For each client that has the server in `project`, or else for every project, the tools that it hides and how. */
export async function toolSwitches(
  context: Context,
  { name, project }: { name: string; project?: string },
): Promise<{ clients: ClientSwitches[] }> {
  const { places, old, reading, redactor } = await allPlaces(context, name, project);
  const { records } = readRecords(context.stateDir, name);
  const tools = new Set(records.flatMap(({ record }) => record.latest.tools.map(({ definition }) => definition.name)));

  const switchesOf = ({ server, hasRelay, isApplied }: Place): ClientSwitches => {
    const file = reading.files.find(({ path, client }) => path === server.file && client.id === server.client);
    const hasList = Boolean(server.tools.allow ?? (file && dialectOf(file.client, file.rule).entry.denyTools));
    const owner = foreignOwner(server) ?? null;
    const entry: InventoryEntry | undefined =
      hasRelay || isApplied ? withOwnTools(old, ownerOf(server), context.userHome) : undefined;
    const lists = toolListsIn(entry, server, context.userHome, server.tools);
    const hidden = [...tools]
      .filter((tool) => !isToolShown(tool, lists))
      .map((tool) => ({
        name: tool,
        patterns: [...new Set(lists.flatMap(({ deny = [] }) => deny))].filter(
          (rule) => rule !== tool && !isToolShown(tool, [{ deny: [rule] }]),
        ),
        isForAll: !isToolShown(tool, [entry?.tools ?? {}]),
      }));
    const inFolder = toolListsIn(entry, { client: server.client, project: project ?? null }, context.userHome);
    const hiddenInFolder = [...tools].filter((tool) => isToolShown(tool, lists) && !isToolShown(tool, inFolder));
    return {
      client: server.client,
      clientName: file?.client.name ?? server.client,
      project: server.project,
      by: hasRelay ? 'relay' : hasList && !owner ? 'entry' : null,
      owner,
      alsoReadBy: server.alsoReadBy,
      ...redactor.data({ hidden, hiddenInFolder }),
    };
  };
  const inReach = places.filter(
    ({ server }) => server.project === null || (project !== undefined && isWithin(project, server.project)),
  );
  const byClient = groupBy(
    inReach.toSorted((a, b) => rankOf(a.server) - rankOf(b.server)),
    ({ server }) => server.client,
  );
  const clients = [...byClient.values()].flatMap(([used]) => (used ? switchesOf(used) : []));
  return { clients: clients.sort((a, b) => a.clientName.localeCompare(b.clientName)) };
}
