import { asReference, inventoryFields, toDefinition } from '../../../plugins/entries/portable.ts';
import { gatewayServerOf } from '../../../plugins/entries/wrapper.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import type { ClientEntry, ConfiguredServer } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import { mapValues } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { oneLine } from '../../core/text.ts';
import { importedOptions, pastedOptions } from '../../inventory/imported-options.ts';
import { remoteBehind } from '../adopt/release.ts';
import type { Ownership } from '../engine/ledger.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { includes, isSelected, type Selection, targetOf } from '../engine/selection.ts';
import { identityOf } from '../entries/definitions.ts';
import { ownershipFor } from '../entries/ownership.ts';

/** A server that the inventory could take. Its secrets are still literal. */
export interface ImportCandidate {
  name: string;
  entry: InventoryEntry;
  /** False for code that neither the user nor a client has agreed to run. */
  approved: boolean;
  /** The clients' entries that follow the inventory once it has the server. */
  claims: Ownership[];
  notes: string[];
}

export interface ImportCandidates {
  candidates: ImportCandidate[];
  skipped: Notice[];
}

const isOurOwn = (entry: ClientEntry): boolean =>
  entry.isManager || entry.wrapper?.kind === 'inventory' || gatewayServerOf(entry.url) !== undefined;

const unresolvedNote = (unresolved: string[]): string => `Only its client can fill in ${unresolved.join(', ')}`;

/** Some clients round a long number and others don't, and `apply` would write over the only copy of its digits. */
function refuseRounded<Entry extends ClientEntry>(entries: readonly Entry[]): { exact: Entry[]; refused: Notice[] } {
  const refused = entries.flatMap((entry) => {
    if (entry.roundedFields.length === 0) return [];
    const fields = oneLine(entry.roundedFields.join(', '));
    return notice('refused', `A number this long loses digits unless it is in quotes. Quote ${fields}.`, entry);
  });
  return { exact: entries.filter(({ roundedFields }) => roundedFields.length === 0), refused };
}

/** An adopted remote entry keeps its headers in its environment. */
function convert({ userHome }: Machine, entry: ClientEntry, project: string | null): ReturnType<typeof toDefinition> {
  if (entry.wrapper?.kind !== 'url') return toDefinition(entry, { userHome, project });
  const { headers, headerVariables } = remoteBehind(entry, entry.wrapper);
  const headersFromEnv = mapValues(headerVariables, asReference);
  return toDefinition({ ...entry, headers, headersFromEnv }, { userHome, project });
}

export function pastedCandidates(
  machine: Machine,
  entries: readonly ClientEntry[],
  { names, clients }: Selection,
): ImportCandidates {
  const chosen = entries.filter(({ name }) => includes(names, name));
  const { exact, refused } = refuseRounded(chosen.filter((entry) => !isOurOwn(entry)));
  const candidates = exact.map((source): ImportCandidate => {
    const { definition, unresolved } = convert(machine, source, null);
    const entry = {
      ...inventoryFields(definition),
      ...(clients.length > 0 && { clients: [...clients] }),
      ...pastedOptions(source),
      ...(!source.enabled && { enabled: false }),
    };
    const notes = unresolved.length > 0 ? [`${unresolvedNote(unresolved)}. Edit that in the inventory.`] : [];
    return { name: source.name, entry, approved: false, claims: [], notes };
  });
  const skipped = chosen.filter(isOurOwn).map(({ name }) => notice('skipped', 'It runs mcp-manager.', { name }));
  return { candidates, skipped: [...skipped, ...refused] };
}

/** The entries of one name that start the same thing. */
interface Variant extends ReturnType<typeof toDefinition> {
  servers: ConfiguredServer[];
}

/** Best first: one that works anywhere, is approved, is on, is the user's own, and is in most clients. */
function variantsOf(machine: Machine, servers: readonly ConfiguredServer[]): Variant[] {
  const variants = new Map<string, Variant>();
  for (const server of servers) {
    const converted = convert(machine, server, server.project);
    const identity = identityOf(converted.definition);
    const variant = variants.get(identity) ?? { ...converted, servers: [] };
    variants.set(identity, { ...variant, servers: [...variant.servers, server] });
  }
  const merit = ({ unresolved, servers: holders }: Variant): number[] => [
    Number(unresolved.length === 0),
    Number(holders.some(({ approved }) => approved)),
    Number(holders.some(({ enabled }) => enabled)),
    Number(holders.some(({ scope }) => scope === 'user')),
    holders.length,
  ];
  const compare = (a: number[], b: number[]): number =>
    b.map((value, index) => value - (a[index] ?? 0)).find(Boolean) ?? 0;
  return [...variants.values()].sort((a, b) => compare(merit(a), merit(b)));
}

function candidateOf(
  machine: Machine,
  reading: ClientsReading,
  name: string,
  { definition, unresolved, servers }: Variant,
): ImportCandidate {
  const usable = unresolved.length === 0;
  const follows = (server: ConfiguredServer): boolean =>
    usable && server.scope === 'user' && server.enabled && !server.sandboxed && server.wrapper?.kind !== 'url';
  const claims = servers
    .filter(follows)
    .flatMap((server) => targetOf(machine, reading, server).map(({ address }) => ownershipFor(address, server)));
  const options = importedOptions(
    servers,
    reading.servers.filter((server) => server.name === name && !isOurOwn(server)),
  );
  // Anyone who can change the project's file chose this command, and the user may never have agreed to it.
  const isProjects = servers.every(({ scope }) => scope === 'project');
  const reach = `It belongs to ${options.projects?.join(', ')}, so \`projects\` keeps it there${isProjects ? ', and it is imported switched off' : ''}.`;
  const notes = [
    ...(usable ? [] : [`${unresolvedNote(unresolved)}. Edit that in the inventory.`]),
    ...(options.projects ? [reach] : []),
  ];
  const entry = {
    ...inventoryFields(definition),
    clients: [...new Set(servers.map(({ client }) => client))],
    ...options,
    ...((isProjects || !servers.some(({ enabled }) => enabled)) && { enabled: false }),
  };
  return { name, entry, approved: servers.some(({ approved }) => approved), claims, notes };
}

function outranked({ servers }: Variant, { servers: [taken] }: Variant): string {
  const advice = servers.some(({ client }) => client !== taken?.client) ? ' Choose with --client.' : '';
  return `It differs from ${taken?.client}'s ${taken?.scope} entry of this name, which is imported instead.${advice}`;
}

/** What the clients have, one server for each name. */
export function clientCandidates(machine: Machine, reading: ClientsReading, selection: Selection): ImportCandidates {
  const candidates = reading.servers.filter(
    (server) => isSelected(selection, server) && server.scope !== 'plugin' && !isOurOwn(server),
  );
  const { exact, refused } = refuseRounded(candidates);
  const result: ImportCandidates = { candidates: [], skipped: refused };
  for (const [name, namesakes] of groupBy(exact, (server) => server.name)) {
    const [best, ...others] = variantsOf(machine, namesakes);
    if (!best) continue;
    const skip = ({ servers }: Variant, message: string): number =>
      result.skipped.push(...servers.map((server) => notice('skipped', message, server)));
    if (best.unresolved.length > 0 && !selection.names.includes(name)) {
      for (const variant of [best, ...others])
        skip(variant, `${unresolvedNote(variant.unresolved)}. Name it to import it anyway.`);
      continue;
    }
    result.candidates.push(candidateOf(machine, reading, name, best));
    for (const variant of others) skip(variant, outranked(variant, best));
  }
  return result;
}
