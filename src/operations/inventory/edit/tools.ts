import { isToolShown, toolListsFor } from '../../../catalog/tool-lists.ts';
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

function changeOurLists(draft: ServerDraft, edit: ToolsEdit, only: string[] | undefined): void {
  const tools = changedTools(draft.entry, edit, only);
  const { tools: _old, ...rest } = draft.entry;
  draft.entry = tools ? { ...draft.entry, tools } : rest;
  for (const client of only ?? [null, ...Object.keys(tools?.clients ?? {})]) {
    const stuck = edit.show.find((name) => !isToolShown(name, toolListsFor(draft.entry, client)));
    if (stuck === undefined) continue;
    const hiding = toolListsFor(draft.entry, client).filter((lists) => !isToolShown(stuck, [lists]));
    const lists = JSON.stringify(hiding.map(({ allow, deny }) => ({ allow, deny }))[0]);
    const way =
      only && tools && hiding.includes(tools) ? 'That is for all clients, so name none.' : 'Show that pattern itself.';
    throw new UserError(`Nothing was changed: "${stuck}" would stay hidden by ${lists}. ${way}`);
  }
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
  const { chosen, others, isDefined, isNarrowed } = draft.places;
  if (hide.length + show.length === 0) return;
  const ours = chosen.filter(({ hasRelay, isApplied }) => hasRelay || isApplied);
  if (ours.length > 0 || (!isNarrowed && (isDefined || chosen.length === 0))) {
    if (splits && isNarrowed) splitLists(draft, show);
    changeOurLists(draft, edit, isNarrowed ? clientsOf(ours) : undefined);
    if (ours.some(({ hasRelay }) => !hasRelay)) draft.followInventory();
    for (const place of others.filter(
      ({ hasRelay, server }) => hasRelay && (!isNarrowed || clientsOf(ours).includes(server.client)),
    ))
      draft.say('note', `The lists hold for its namesake in ${place.server.project ?? 'other projects'} too.`, place);
  }
  draftOwnLists(draft, chosen, edit);
}

/** The lists that clients keep in their own entries. A relay hides tools by itself. */
export function draftOwnLists(draft: ServerDraft, places: readonly Place[], { hide, show }: ToolsEdit): void {
  for (const place of places.filter(({ hasRelay, isApplied }) => hasRelay || !isApplied)) {
    if (show.some((name) => !isToolShown(name, [place.server.tools])))
      draft.edit(place, (editor) => showInEntry(editor, show));
    if (hide.length > 0 && !place.hasRelay) draft.edit(place, (editor) => hideInEntry(editor, hide));
  }
}
