import { inventoryFields, type toDefinition } from '../../../plugins/entries/portable.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import { readSecrets } from '../../config/secrets.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Way } from '../../core/ways.ts';
import { withoutLaunch } from '../../inventory/entries.ts';
import { importedOptions } from '../../inventory/imported-options.ts';
import { withSecretsFilled } from '../../inventory/secrets.ts';
import { type Ownership, ownershipOf } from '../engine/ledger.ts';
import { notice } from '../engine/plan.ts';
import { isSelected, type Selection, targetOf } from '../engine/selection.ts';
import { asServer, identityOf } from '../entries/definitions.ts';
import { holds, ownershipFor } from '../entries/ownership.ts';
import {
  convert,
  type ImportCandidate,
  type ImportCandidates,
  type ImportScope,
  isOurOwn,
  refuseRounded,
  unresolvedNote,
} from './candidates.ts';
import { choiceOf, chosenCopy } from './choice.ts';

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

const canFollow = (server: ConfiguredServer): boolean =>
  server.scope === 'user' && server.enabled && !server.sandboxed && server.wrapper?.kind !== 'url';

const clientsOf = (servers: readonly ConfiguredServer[]): string[] => [...new Set(servers.map(({ client }) => client))];

function claimsOn(machine: Machine, reading: ClientsReading, servers: readonly ConfiguredServer[]): Ownership[] {
  return servers
    .filter(canFollow)
    .flatMap((server) => targetOf(machine, reading, server).map(({ address }) => ownershipFor(address, server)));
}

function candidateOf(
  machine: Machine,
  reading: ClientsReading,
  name: string,
  { definition, unresolved, servers }: Variant,
): ImportCandidate {
  const usable = unresolved.length === 0;
  const claims = usable ? claimsOn(machine, reading, servers) : [];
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
    clients: clientsOf(servers),
    ...options,
    ...((isProjects || !servers.some(({ enabled }) => enabled)) && { enabled: false }),
  };
  return { name, entry, approved: servers.some(({ approved }) => approved), claims, notes };
}

/** A copy that the user chose is for all the clients that disagreed, unless it works only in one place. */
function chosenCandidate(
  machine: Machine,
  reading: ClientsReading,
  own: ImportCandidate,
  { chosen, all, imported }: { chosen: Variant; all: readonly Variant[]; imported: InventoryEntry | undefined },
): ImportCandidate {
  const kept = imported ? withoutLaunch(imported) : own.entry;
  const isUsable = chosen.unresolved.length === 0;
  const isForAll = isUsable && !kept.projects && kept.enabled !== false;
  const followers = isForAll ? all.flatMap(({ servers }) => servers).filter(canFollow) : [];
  const clients = kept.clients && [...new Set([...kept.clients, ...clientsOf(followers)])];
  const losers = clientsOf(followers.filter((server) => !chosen.servers.includes(server)));
  const notes = [
    ...(imported && isUsable ? [] : own.notes),
    ...(losers.length > 0 ? [`The next apply puts this copy in place of that of ${losers.join(', ')}.`] : []),
  ];
  const entry = { ...inventoryFields(chosen.definition), ...kept, ...(clients && { clients }) };
  const claims = isForAll ? claimsOn(machine, reading, followers) : imported ? [] : own.claims;
  return { ...own, entry, claims, notes, chosen: true, replaces: imported };
}

/** The variants that start something other than the inventory's entry. */
function differingFrom({ stateDir }: Machine, imported: InventoryEntry | undefined, variants: Variant[]): Variant[] {
  const server = asServer(imported);
  const identity = server && identityOf(withSecretsFilled(server, readSecrets(stateDir)));
  return variants.filter(({ definition }) => identityOf(definition) !== identity);
}

function candidatesOfName(
  machine: Machine,
  reading: ClientsReading,
  { name, variants, isNamed }: { name: string; variants: Variant[]; isNamed: boolean },
  { inventory, ledger, choiceFor }: ImportScope,
): ImportCandidates {
  const imported = Object.hasOwn(inventory, name) ? inventory[name] : undefined;
  // An entry that only sets options for adopted servers is no copy.
  const others = imported && !asServer(imported) ? [] : differingFrom(machine, imported, variants);
  const isDisputed = others.length > (imported ? 0 : 1);
  const chosen = chosenCopy(variants, choiceFor(name));
  const taken = chosen ?? variants[0];
  const result: ImportCandidates = { candidates: [], skipped: [], differing: [] };
  const skip = ({ servers }: Variant, message: string, ...ways: Way[]): number =>
    result.skipped.push(...servers.map((server) => notice('skipped', message, server, ...ways)));
  const waysTo = (variant: Variant): Way[] => {
    const choice = choiceOf(variants, variant);
    return choice ? [{ kind: 'prefer', name, choice }] : [];
  };
  if (!taken) return result;
  if (isNamed && !chosen && choiceFor(name) !== undefined)
    return { ...result, skipped: [notice('refused', `${choiceFor(name)} has no copy of its own.`, { name })] };
  if (!imported && taken.unresolved.length > 0 && !isNamed) {
    for (const variant of variants)
      skip(variant, `${unresolvedNote(variant.unresolved)}.`, { kind: 'include', name, verb: 'import' });
    return result;
  }
  const own = candidateOf(machine, reading, name, taken);
  if (isDisputed && chosen && others.includes(chosen) && (isNamed || chosen.unresolved.length === 0))
    return { ...result, candidates: [chosenCandidate(machine, reading, own, { chosen, all: variants, imported })] };

  // An entry that is ours differs only until the next `apply`.
  const isOurs = (server: ConfiguredServer): boolean => {
    const claim = ownershipOf(ledger, server.file, name);
    return claim !== undefined && holds(claim, server);
  };
  const open = imported && !isNamed ? others.filter(({ servers }) => !servers.every(isOurs)) : others;
  const [{ client, scope } = {}] = taken.servers;
  const rival = imported
    ? "the inventory's entry, which stays"
    : `${client}'s ${scope} entry of this name, which is imported instead`;
  for (const variant of open)
    if (imported || variant !== taken) skip(variant, `It differs from ${rival}.`, ...waysTo(variant));
  if (!imported) result.candidates.push(own);
  else if (open.length === 0)
    result.skipped.push(notice('unchanged', 'The inventory has this name already.', { name }));
  const copies = open.flatMap((variant) => {
    const choice = choiceOf(variants, variant);
    return choice ? { choice, clients: clientsOf(variant.servers), entry: inventoryFields(variant.definition) } : [];
  });
  if (isDisputed && copies.length > 0) result.differing.push({ name, imported, copies });
  return result;
}

/** What the clients have, one server for each name. */
export function clientCandidates(
  machine: Machine,
  reading: ClientsReading,
  selection: Selection,
  scope: ImportScope,
): ImportCandidates {
  const candidates = reading.servers.filter(
    (server) => isSelected(selection, server) && server.scope !== 'plugin' && !isOurOwn(server),
  );
  const { exact, refused } = refuseRounded(candidates);
  const found = [...groupBy(exact, (server) => server.name)].map(([name, namesakes]) => {
    const subject = { name, variants: variantsOf(machine, namesakes), isNamed: selection.names.includes(name) };
    return candidatesOfName(machine, reading, subject, scope);
  });
  return {
    candidates: found.flatMap((one) => one.candidates),
    skipped: [
      ...refused.filter(({ name }) => !Object.hasOwn(scope.inventory, name ?? '')),
      ...found.flatMap((one) => one.skipped),
    ],
    differing: found.flatMap((one) => one.differing),
  };
}
