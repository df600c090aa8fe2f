import { resolve } from 'node:path';
import { OWN_CLIENT } from '../../../../plugins/client-names.ts';
import type { ConfiguredServer } from '../../../core/client-entries.ts';
import { parseDefinition } from '../../../core/definition.ts';
import { UserError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { ServerSelector } from '../../../core/servers.ts';
import { Blocked } from '../../../core/ways.ts';
import { readEntries } from '../../../inventory/entries.ts';
import type { Context } from '../../../servers/context.ts';
import { type KnownServer, loadServers } from '../../../servers/load.ts';
import { checkKnown, describeServer, idsOf, namesOf } from '../../../servers/select.ts';
import { startsSame } from '../../../sync/apply/apply.ts';
import { type Ownership, ownershipOf, readLedger } from '../../../sync/engine/ledger.ts';
import { asServer } from '../../../sync/entries/definitions.ts';
import { routeOf } from '../../../sync/entries/desired.ts';
import { holds } from '../../../sync/entries/ownership.ts';
import { usesOurStateDir } from '../../../sync/entries/relay-argv.ts';
import { canonical, currentProjects } from '../../../system/folders.ts';
import { brokenNotices, type Prepared, prepare } from '../../sync/request.ts';

/** One client's entry of a server. */
export interface Place {
  server: ConfiguredServer;
  /** Its relay obeys our config's entry of this name. */
  hasRelay: boolean;
  /** It is what `apply` makes of the inventory's server: a bare `run NAME`, or a copy where that is not supervised. */
  isApplied: boolean;
  /** It starts what the inventory's server does. */
  isSame: boolean;
  /** Where it is still as `apply` or `import` left it. */
  claim: Ownership | undefined;
}

/** Everywhere that one name is defined. */
export interface Places extends Pick<Prepared, 'reading' | 'redactor'> {
  name: string;
  /** The inventory's entry as it is written. */
  old: JsonObject | undefined;
  /** That entry has a command or a URL. */
  isDefined: boolean;
  /** A client or a project was named. */
  isNarrowed: boolean;
  /** The project that was named. */
  project: string | undefined;
  /** The client that was named. */
  client: string | undefined;
  /** The change is to a folder's set: for every client, and never in a file that a team shares. */
  isWholeSet: boolean;
  chosen: Place[];
  others: Place[];
  /** The clients with an API that `apply` gave it to. */
  apis: string[];
  /** The name's servers with their live relays. */
  running: KnownServer[];
}

export const clientsOf = (places: readonly Place[]): string[] => [
  ...new Set(places.map(({ server }) => server.client)),
];

/** What a named project means: its own entries, those or else the user's, or all that it gets. `none` means no project's. */
export type ProjectReach = 'own' | 'nearest' | 'whole-set' | 'none';

/** Another project's namesake is another server, and is meant only where there is no nearer one. */
function choose(
  context: Context,
  all: Place[],
  { name, client, project }: ServerSelector,
  isDefined: boolean,
  reach: ProjectReach,
): Place[] {
  const current = currentProjects(context);
  const ofClient = all.filter(({ server }) => !client || [server.client, ...server.alsoReadBy].includes(client));
  const here = ofClient.filter(({ server }) => server.project !== null && current.includes(canonical(server.project)));
  const everywhere = ofClient.filter(({ server }) => server.project === null);
  if (reach === 'none') return everywhere;
  if (project !== undefined)
    return reach === 'whole-set' || (reach === 'nearest' && here.length === 0) ? [...everywhere, ...here] : here;
  if (here.length + everywhere.length > 0 || (isDefined && !client)) return [...everywhere, ...here];
  const projects = [...new Set(ofClient.flatMap(({ server }) => server.project ?? []))];
  const ways = projects.map((one) => ({ kind: 'of-project', project: one }) as const);
  if (ways.length > 1) throw new Blocked(`"${name}" is more than one server, in ${ways.length} projects.`, ...ways);
  return ofClient;
}

/** Whether a client's file or the inventory has this name. */
export function isKnownName(context: Context, name: string): boolean {
  const { servers } = prepare(context, { project: context.caller.project }).reading;
  return readEntries(context.stateDir).has(name) || servers.some((server) => server.name === name && !server.isManager);
}

interface PlacesReading {
  prepared: Prepared;
  known: KnownServer[];
}

/** What `findPlaces` reads, for a caller who asks about many names in the folder `there.cwd`. */
export async function readPlaces(there: Context): Promise<PlacesReading> {
  const prepared = prepare(there, {});
  return { prepared, known: (await loadServers(there, prepared.reading)).servers };
}

export async function findPlaces(
  context: Context,
  selector: ServerSelector,
  reach: ProjectReach = 'own',
  read?: PlacesReading,
): Promise<Places> {
  const { name, client } = selector;
  const project = selector.project === undefined ? undefined : resolve(context.cwd, selector.project);
  const there = { ...context, cwd: project ?? context.caller.project ?? context.cwd };
  const { prepared, known } = read ?? (await readPlaces(there));
  const { reading, redactor } = prepared;
  if (client !== undefined) checkKnown('client', [client], idsOf(reading.clients));
  const entries = readEntries(context.stateDir);
  const servers = reading.servers.filter(({ isManager }) => !isManager);
  const unread = brokenNotices(prepared).map(({ message }) => `\nNot read: ${message}`);
  checkKnown('server', [name], [...new Set([...entries.keys(), ...namesOf(servers)])], unread.join(''));

  const old = entries.get(name);
  const defined = asServer(old);
  const { ledger } = readLedger(context.stateDir);
  const placeOf = (server: ConfiguredServer): Place => {
    const { wrapper } = server;
    const hasRelay = wrapper?.name === name && (wrapper.argv.length === 0 || usesOurStateDir(context, server));
    const owned = server.scope === 'user' ? ownershipOf(ledger, server.file, name) : undefined;
    const runsOurs = hasRelay && wrapper?.kind === 'inventory';
    const claim = owned && (runsOurs || holds(owned, server)) ? owned : undefined;
    const descriptor = reading.clients.find(({ id }) => id === server.client);
    const isNative = Boolean(claim && !wrapper && defined && descriptor && routeOf(descriptor, defined) === 'native');
    const isApplied = runsOurs || isNative;
    return {
      server,
      hasRelay,
      isApplied,
      isSame: isApplied || (!!defined && startsSame(context, server, defined)),
      claim,
    };
  };
  const all = servers.filter((server) => server.name === name).map(placeOf);
  const isDefined = parseDefinition(old) !== undefined;
  const isNarrowed = client !== undefined || project !== undefined;
  const chosen = choose(there, all, selector, isDefined, reach);
  const isWholeSet = reach === 'whole-set';
  const needsNone = isWholeSet || (reach === 'nearest' && isDefined && client === undefined);
  if (isNarrowed && chosen.length === 0 && !needsNone) {
    const choices = [
      ...all.map(({ server }) => describeServer(server)),
      ...(isDefined ? ['one in the inventory'] : []),
    ];
    throw new UserError(
      `That client or project has no "${name}" of its own. There is: ${choices.join('; ') || 'none'}.`,
    );
  }
  const apis = ledger.claims.flatMap(({ name: claimed, address }) =>
    claimed === name && address.kind === 'api' ? (address.client ?? []) : [],
  );
  const running = known.filter((one) => one.name === name && one.client !== OWN_CLIENT);
  const others = all.filter((place) => !chosen.includes(place));
  return {
    name,
    reading,
    redactor,
    old,
    isDefined,
    isNarrowed,
    project,
    client,
    isWholeSet,
    chosen,
    others,
    apis,
    running,
  };
}

/** Every client's entry of a name, whatever its project. The project files that are read are those of `folder`. */
export async function allPlaces(
  context: Context,
  name: string,
  folder = context.cwd,
): Promise<Places & { places: Place[] }> {
  const found = await findPlaces(context, { name, project: folder }, 'whole-set');
  return { ...found, places: [...found.chosen, ...found.others] };
}
