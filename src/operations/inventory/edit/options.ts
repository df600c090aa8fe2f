// Setting an entry's options for the servers that were chosen, and for no namesake.

import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { doubtOfProject } from '../../../clients/project-awareness.ts';
import {
  type EntryHolder,
  entryFor,
  holderOf,
  isSameOwner,
  ownOptionSets,
  ownOptionsKey,
} from '../../../config/own-options.ts';
import { ownerOf } from '../../../config/projects.ts';
import { OWN_OPTIONS } from '../../../config/schema.ts';
import { UserError } from '../../../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import type { InventoryEntry } from '../../../core/settings.ts';
import { changedEntry } from '../../../inventory/entries.ts';
import { liftedLimits } from '../../../inventory/lifted-limits.ts';
import { unmasked } from '../../../inventory/masks.ts';
import { checkKnown, describeServer, idsOf } from '../../../servers/select.ts';
import { foreignOwner } from '../../../sync/edit/jobs.ts';
import { isSameFile, readLedger } from '../../../sync/engine/ledger.ts';
import { definitionIn, identityOf } from '../../../sync/entries/definitions.ts';
import type { ServerDraft } from './draft.ts';
import type { Place, Places } from './places.ts';

const isRemark = (option: string): boolean => option === 'why' || option === 'notes';

function doubtOf({ reading }: Places, { server, hasRelay }: Place): string | undefined {
  const client = reading.clients.find(({ id }) => id === server.client);
  return hasRelay && ownerOf(server) !== null ? doubtOfProject(client, server) : undefined;
}

/** A holder without a client stands for all the clients of its owner. */
function chosenHolders({ chosen, client, isDefined, isNarrowed }: Places): EntryHolder[] {
  const holders = chosen.map(({ server }): EntryHolder => {
    const holder = holderOf(server);
    return client !== undefined || (isNarrowed && holder.owner === null) ? holder : { ...holder, client: null };
  });
  const ofInventory = !isNarrowed && (isDefined || chosen.length === 0) ? [holderOf(undefined)] : [];
  return [...new Map([...ofInventory, ...holders].map((holder) => [JSON.stringify(holder), holder])).values()];
}

const covers = (holders: readonly EntryHolder[], { owner, client }: EntryHolder, userHome: string): boolean =>
  holders.some((one) => isSameOwner(one.owner, owner, userHome) && [null, client].includes(one.client));

/** Whether the name has a server besides these, even in a project whose files are not read from here. */
function hasNamesake({ places, context, entry }: ServerDraft, holders: readonly EntryHolder[]): boolean {
  const { name, others, isDefined, reading } = places;
  const known = [
    ...others.map(({ server }) => holderOf(server)),
    ...ownOptionSets(entry).filter(({ options }) => Object.keys(options).length > 0),
    ...(isDefined ? [holderOf(undefined)] : []),
  ];
  const isUnread = (file: string): boolean => !reading.files.some(({ path }) => isSameFile(path, file));
  const { adoptions } = readLedger(context.stateDir).ledger;
  return (
    known.some((holder) => !covers(holders, holder, context.userHome)) ||
    adoptions.some(({ step, address }) => step.name === name && isUnread(address.file) && existsSync(address.file))
  );
}

/** Unlike a merge patch, this can store a null. Objects that are left empty go. */
function withValueAt(object: unknown, [key = '', ...path]: readonly string[], value: unknown): JsonObject {
  const fields = new Map(Object.entries(isObject(object) ? object : {}));
  const inner = path.length > 0 ? withValueAt(fields.get(key), path, value) : value;
  if (inner === undefined || (path.length > 0 && isDeepStrictEqual(inner, {}))) fields.delete(key);
  else fields.set(key, inner);
  return Object.fromEntries(fields);
}

/** Changes one option for a holder's servers. Without a holder, it is the name's. */
function setOption(draft: ServerDraft, holder: EntryHolder | undefined, option: string, change: unknown): void {
  const { userHome } = draft.context;
  const changed = (entry: InventoryEntry): unknown => changedEntry({ ...entry }, { [option]: change })[option];
  const put = (path: string[], value: unknown): void => {
    if (!isDeepStrictEqual(valueAt(draft.entry, ...path, option), value))
      draft.entry = withValueAt(draft.entry, [...path, option], value);
  };
  const before = draft.entry;
  const setFor = (one: EntryHolder): void => {
    const { owner, client } = one;
    const path = ['ownOptionsIn', ownOptionsKey(before, owner, userHome), ...(client ? ['clients', client] : [])];
    const wider = client ? entryFor(draft.entry, { owner, client: null }, userHome) : draft.entry;
    const value = changed(entryFor(before, one, userHome));
    put(path, isDeepStrictEqual(value, valueAt(wider, option)) ? undefined : (value ?? null));
  };
  if (holder) setFor(holder);
  else put([], changed(before));
  // What a narrower holder has of its own would hide the change.
  for (const one of ownOptionSets(before))
    if (Object.hasOwn(one.options, option) && (!holder || covers([holder], one, userHome))) setFor(one);
}

function sayWhoGets(
  draft: ServerDraft,
  options: readonly string[],
  holders: readonly EntryHolder[],
  isApart: boolean,
): void {
  const { places, context } = draft;
  const { chosen, others, isDefined, isNarrowed } = places;
  const alsoReached = others.filter(({ server }) => covers(holders, holderOf(server), context.userHome));
  const reached = [...chosen, ...alsoReached];
  const kinds = new Set(reached.map(({ server, isSame }) => isSame || identityOf(definitionIn(context, server))));
  if (!isApart && kinds.size < 2) return;
  const servers = [
    ...(isDefined && !isNarrowed ? ["the inventory's server"] : []),
    ...new Set(reached.map(({ server }) => describeServer(server))),
  ];
  if (servers.length > 0) draft.say('note', `The change to ${options.join(', ')} is for ${servers.join('; ')}.`);
  for (const place of isApart ? chosen : []) {
    const doubt = doubtOf(places, place);
    if (doubt) draft.say('note', `${doubt} The same goes for a project's own options.`, place);
  }
}

function setOwnOptions(draft: ServerDraft, changes: [option: string, change: unknown][]): void {
  const { places } = draft;
  const { chosen, isDefined, isNarrowed } = places;
  const holders = chosenHolders(places);
  const isAlone = !hasNamesake(draft, holders);
  // An option of the name holds even in a relay that cannot tell which project it is in.
  const meansName =
    !isNarrowed && (holders.some(({ owner }) => owner === null) || chosen.some((place) => doubtOf(places, place)));
  const goesByName = ([option, change]: [string, unknown]): boolean =>
    (isAlone && (meansName || change === null)) || (isRemark(option) && isDefined && !isNarrowed);
  for (const pair of changes)
    for (const holder of goesByName(pair) ? [undefined] : holders) setOption(draft, holder, ...pair);
  const options = changes.flatMap(([option]) => (isRemark(option) ? [] : option));
  if (options.length > 0) sayWhoGets(draft, options, holders, !changes.every(goesByName));
}

/** The fields that say where a name is offered, and the lists as a whole, have no value for just one server. */
function setFieldsOfName(draft: ServerDraft, fields: JsonObject): void {
  const { others, isDefined, isNarrowed } = draft.places;
  const relayed = others.filter(({ hasRelay }) => hasRelay);
  const names = Object.keys(fields);
  if (names.length === 0) return;
  if (isNarrowed && relayed.length > 0 && names.includes('tools'))
    throw new UserError('`tools` is for all servers of this name. Hide or show the tools of one server instead.');
  draft.set(fields);
  if (isNarrowed) draft.say('note', `Options hold in every client: ${names.join(', ')}.`);
  const binding = names.filter((name) => name === 'disabledIn' || (name === 'projects' && !isDefined));
  for (const place of binding.length > 0 ? relayed.filter(({ isApplied }) => !isApplied) : [])
    draft.say('note', `The change to ${binding.join(', ')} is for ${describeServer(place.server)} too.`, place);
}

export function draftOptions(draft: ServerDraft, options: JsonObject): void {
  const { chosen, isDefined, reading, old } = draft.places;
  if (Object.keys(options).length === 0) return;
  const { clients = [], disabledIn = [], tools } = changedEntry({}, options) as InventoryEntry;
  checkKnown('client', [...clients, ...disabledIn, ...Object.keys(tools?.clients ?? {})], idsOf(reading.clients));
  if (!isDefined && (options.clients || options.supervise === false)) {
    const way = options.clients ? 'Disable or remove it in one client instead.' : 'Release it to take its relay out.';
    if (chosen.length > 0) throw new UserError(`That option is for a server that the inventory defines. ${way}`);
  }
  const shown = entryFor(old, holderOf(chosen[0]?.server), draft.context.userHome);
  const changes = Object.entries(unmasked(options, shown) as JsonObject);
  const isOwn = ([option]: [string, unknown]): boolean => OWN_OPTIONS.includes(option);
  setFieldsOfName(draft, Object.fromEntries(changes.filter((change) => !isOwn(change))));
  setOwnOptions(draft, changes.filter(isOwn));
  if (Object.keys(options).every(isRemark)) return;
  if (isDefined) draft.followInventory();
  if (isDefined && liftedLimits(old ?? {}, draft.entry, draft.context.userHome).includes('clients'))
    draft.offerToClients();
  for (const place of chosen.filter(({ hasRelay, isApplied }) => !hasRelay && !isApplied)) {
    const { name, client } = place.server;
    const [message, owner] = ['Options hold only behind a relay, and it has none.', foreignOwner(place.server)];
    if (owner) draft.say('note', `${message} ${owner}`, place);
    else draft.say('note', message, place, { kind: 'adopt', name, client });
  }
}
