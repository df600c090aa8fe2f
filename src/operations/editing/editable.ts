import { isDeepStrictEqual } from 'node:util';
import { type EntryHolder, entryFor, holderOf } from '../../config/own-options.ts';
import type { DefinitionFields } from '../../core/definition.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Context } from '../../servers/context.ts';
import { foreignOwner } from '../../sync/edit/jobs.ts';
import { definitionIn, identityOf } from '../../sync/entries/definitions.ts';
import { writtenIn } from '../inventory/edit/launch.ts';
import { allPlaces, clientsOf, type Place } from '../inventory/edit/places.ts';
import { type LaunchSummary, reachOf } from '../inventory/inventory.ts';
import { packageEntries, withInventory } from '../versions/entries.ts';

type ShownOptions = Pick<
  InventoryEntry,
  'why' | 'notes' | 'supervise' | 'share' | 'projects' | 'trace' | 'watch' | 'health'
>;

/** One definition of a server, and the client and project by which an edit chooses it. */
export interface EditTarget extends LaunchSummary, Omit<ServerSelector, 'name'> {
  isInventory: boolean;
  /** The clients that run it. */
  clients: string[];
  enabled: boolean;
  /** Why it is not the user's to change, where it is not. */
  owner: string | null;
  options: ShownOptions;
}

export interface EditableServer {
  name: string;
  /** The widest first. */
  targets: EditTarget[];
  /** The name's. A target may have others. */
  options: ShownOptions;
  /** The clients in which no option holds, since they start it without a relay. */
  withoutRelay: string[];
  /** The folders that have limits of their own for it. */
  limitedIn: string[];
  /** It runs a published package, which may have another version. */
  runsPackage: boolean;
}

/** What a form needs in order to edit a server wherever it lives. It holds no value of a variable or a header. */
export async function editableServer(context: Context, { name, project }: ServerSelector): Promise<EditableServer> {
  const { places, old, isDefined, redactor, running } = await allPlaces(context, name, project);
  const entry: InventoryEntry = old ?? {};
  const shown = ({ why, notes, supervise, share, projects, trace, watch, health }: InventoryEntry): ShownOptions =>
    redactor.data({ why, notes, supervise, share, projects, trace, watch, health });
  const optionsOf = (holder: EntryHolder): ShownOptions => shown(entryFor(entry, holder, context.userHome));
  const userWide = optionsOf(holderOf(undefined));
  const targetOf = (fields: DefinitionFields, members: Place[]): EditTarget => ({
    ...reachOf(fields, redactor),
    isInventory: false,
    clients: clientsOf(members),
    enabled: members.some(({ server }) => server.enabled && !server.disabledHere),
    owner: null,
    options: userWide,
  });
  const ofPlace = (place: Place, members = [place]): EditTarget => ({
    ...targetOf({ ...writtenIn(place.server), transport: place.server.transport }, members),
    owner: foreignOwner(place.server) ?? null,
    ...(members.length === 1 && { options: optionsOf(holderOf(place.server)) }),
  });
  const own = places.filter(({ isApplied }) => !isApplied);
  const hasOwnOptions = ({ server }: Place): boolean => !isDeepStrictEqual(optionsOf(holderOf(server)), userWide);
  const each = own.map((place): EditTarget => {
    const { client, project } = place.server;
    return { ...ofPlace(place), client, project: project ?? undefined };
  });
  const everywhere = own.filter(({ server }) => server.project === null && !foreignOwner(server));
  const areAlike = new Set(everywhere.map(({ server }) => identityOf(definitionIn(context, server)))).size === 1;
  const [first] = everywhere;

  let targets = each;
  if (isDefined) {
    const users = places.filter(({ isSame }) => isSame);
    const apart = places.filter((place) => place.isApplied && hasOwnOptions(place));
    const ofInventory = (members: Place[]): EditTarget => ({
      ...targetOf(entry, members),
      isInventory: true,
      enabled: entry.enabled !== false,
    });
    const ofClient = (place: Place): EditTarget => ({
      ...ofInventory([place]),
      client: place.server.client,
      options: optionsOf(holderOf(place.server)),
    });
    targets = [ofInventory(users.filter((place) => !hasOwnOptions(place))), ...apart.map(ofClient), ...each];
  } else if (first && own.length === 1) targets = [ofPlace(first)];
  else if (first && everywhere.length > 1 && areAlike && !everywhere.some(hasOwnOptions))
    targets = [ofPlace(first, everywhere), ...each];

  return {
    name,
    targets,
    options: shown(entry),
    limitedIn: Object.keys(entry.byProject ?? {}),
    runsPackage: packageEntries(context, withInventory(running)).entries.length > 0,
    withoutRelay: clientsOf(places.filter(({ hasRelay }) => !hasRelay)),
  };
}
