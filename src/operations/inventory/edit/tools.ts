import { isDeepStrictEqual } from 'node:util';
import { isToolShown, toolListsFor } from '../../../catalog/tool-lists.ts';
import { ownerOf, ownToolsKey } from '../../../config/projects.ts';
import { UserError } from '../../../core/errors.ts';
import type { InventoryEntry, ToolLists } from '../../../core/settings.ts';
import { hideInEntry, showInEntry } from '../../../sync/edit/own-tools.ts';
import type { ServerDraft } from './draft.ts';
import { clientsOf, type Place } from './places.ts';

export interface ToolsEdit {
  hide: readonly string[];
  show: readonly string[];
}

function changed({ allow, deny = [] }: ToolLists, { hide, show }: ToolsEdit): ToolLists {
  const denied = [...new Set([...deny.filter((name) => !show.includes(name)), ...hide])];
  const allowed = allow && [...allow, ...show.filter((name) => !isToolShown(name, [{ allow }]))];
  return { ...(allowed && { allow: allowed }), ...(denied.length > 0 && { deny: denied }) };
}

/** `only` are the clients whose lists change; without it, the lists for all do. */
export function changedTools(
  { tools = {} }: InventoryEntry,
  edit: ToolsEdit,
  only?: readonly string[],
): InventoryEntry['tools'] {
  const { clients = {}, ...forAll } = tools;
  const perClient = [...new Set([...Object.keys(clients), ...(only ?? [])])].flatMap((id) => {
    const own = only ? (only.includes(id) ? edit : { hide: [], show: [] }) : { ...edit, hide: [] };
    const lists = changed(clients[id] ?? {}, own);
    return Object.keys(lists).length > 0 ? [[id, lists] as const] : [];
  });
  const next = {
    ...(only ? forAll : changed(forAll, edit)),
    ...(perClient.length > 0 && { clients: Object.fromEntries(perClient) }),
  };
  return Object.keys(next).length > 0 ? next : undefined;
}

function checkShown(entry: InventoryEntry, { show }: ToolsEdit, only: string[] | undefined): void {
  const { tools } = entry;
  for (const client of only ?? [null, ...Object.keys(tools?.clients ?? {})]) {
    const stuck = show.find((name) => !isToolShown(name, toolListsFor(entry, client)));
    if (stuck === undefined) continue;
    const hiding = toolListsFor(entry, client).filter((lists) => !isToolShown(stuck, [lists]));
    const lists = JSON.stringify(hiding.map(({ allow, deny }) => ({ allow, deny }))[0]);
    const way =
      only && tools && hiding.includes(tools) ? 'That is for all clients, so name none.' : 'Show that pattern itself.';
    throw new UserError(`Nothing was changed: "${stuck}" would stay hidden by ${lists}. ${way}`);
  }
}

function changeOurLists(draft: ServerDraft, edit: ToolsEdit, only: string[] | undefined): void {
  const tools = changedTools(draft.entry, edit, only);
  const { tools: _old, ...rest } = draft.entry;
  draft.entry = tools ? { ...draft.entry, tools } : rest;
  checkShown(draft.entry, edit, only);
}

/** Changes the lists that projects' own servers have apart from their name's. Returns the places that have none. */
export function changeListsApart(
  draft: ServerDraft,
  places: readonly Place[],
  edit: ToolsEdit,
  only: string[] | undefined,
): Place[] {
  return places.filter(({ server }) => {
    const { entry, context } = draft;
    const key = ownToolsKey(entry, ownerOf(server), context.userHome);
    if (key === undefined) return true;
    const tools = changedTools({ tools: entry.ownToolsIn?.[key] }, edit, only) ?? {};
    draft.entry = { ...entry, ownToolsIn: { ...entry.ownToolsIn, [key]: tools } };
    checkShown({ tools }, edit, only);
    return false;
  });
}

/** Our lists go by name. A project's own server that was not meant keeps those that it had. */
function spareNamesakes(draft: ServerDraft): void {
  const { chosen, others, isNarrowed } = draft.places;
  const { userHome } = draft.context;
  const { tools: before = {} }: InventoryEntry = draft.places.old ?? {};
  const { tools = {}, ownToolsIn = {} } = draft.entry;
  if (isDeepStrictEqual(before, tools)) return;
  const apart = { ...ownToolsIn };
  for (const place of others.filter(({ server }) => !isNarrowed || clientsOf(chosen).includes(server.client))) {
    const owner = ownerOf(place.server);
    const isMeant = chosen.some(({ server }) => ownerOf(server) === owner);
    if (owner !== null && !isMeant) apart[ownToolsKey({ ownToolsIn: apart }, owner, userHome) ?? owner] ??= before;
    else if (place.hasRelay)
      draft.say('note', `The lists hold for its namesake in ${place.server.project ?? 'other projects'} too.`, place);
  }
  const differing = Object.entries(apart).filter(([, lists]) => !isDeepStrictEqual(lists, tools));
  const { ownToolsIn: _old, ...rest } = draft.entry;
  draft.entry = differing.length > 0 ? { ...draft.entry, ownToolsIn: Object.fromEntries(differing) } : rest;
}

/** Moves what is to be shown out of the lists for all clients, and into those of each client that is not meant. */
function splitLists(draft: ServerDraft, show: readonly string[]): void {
  const { chosen, others, apis } = draft.places;
  const moved = show.filter((name) => !isToolShown(name, [draft.entry.tools ?? {}]));
  if (moved.length === 0) return;
  const rest = [...clientsOf(others), ...apis].filter((client) => !clientsOf(chosen).includes(client));
  const { clients, ...forAll } = changedTools(draft.entry, { hide: moved, show: [] }, rest) ?? {};
  draft.entry = { ...draft.entry, tools: { ...changed(forAll, { hide: [], show: moved }), clients } };
  const stays = rest.length > 0 ? `That stays hidden in ${rest.join(', ')}, but a` : 'A';
  draft.say('note', `${stays} client that gets the server later will see ${moved.join(', ')}.`);
}

/** Through our config for a relay or the inventory's server, and otherwise by the client's own lists. */
export function draftTools(draft: ServerDraft, edit: ToolsEdit, splits = false): void {
  const { hide, show } = edit;
  const { chosen, isDefined, isNarrowed } = draft.places;
  if (hide.length + show.length > 0) {
    const ours = chosen.filter(({ hasRelay, isApplied }) => hasRelay || isApplied);
    const only = isNarrowed ? clientsOf(ours) : undefined;
    const byName = changeListsApart(draft, ours, edit, only);
    if (byName.length > 0 || (!isNarrowed && (isDefined || chosen.length === 0))) {
      if (splits && isNarrowed) splitLists(draft, show);
      changeOurLists(draft, edit, only);
      if (ours.some(({ hasRelay }) => !hasRelay)) draft.followInventory();
    }
    draftOwnLists(draft, chosen, edit);
  }
  spareNamesakes(draft);
}

/** The lists that clients keep in their own entries. A relay hides tools by itself. */
export function draftOwnLists(draft: ServerDraft, places: readonly Place[], { hide, show }: ToolsEdit): void {
  for (const place of places.filter(({ hasRelay, isApplied }) => hasRelay || !isApplied)) {
    if (show.some((name) => !isToolShown(name, [place.server.tools])))
      draft.edit(place, (editor) => showInEntry(editor, show));
    if (hide.length > 0 && !place.hasRelay) draft.edit(place, (editor) => hideInEntry(editor, hide));
  }
}
