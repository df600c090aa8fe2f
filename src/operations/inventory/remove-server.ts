import { isDeepStrictEqual } from 'node:util';
import { openDocument } from '../../../plugins/formats/index.ts';
import { isInstalled } from '../../clients/files.ts';
import { flagsOf } from '../../config/own-command.ts';
import { configFile } from '../../config/settings.ts';
import { UserError } from '../../core/errors.ts';
import type { ServerSelector } from '../../core/servers.ts';
import { readEntries } from '../../inventory/entries.ts';
import { readTrash, type Trashed, writeTrash } from '../../inventory/trash.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { describeServer, idsOf } from '../../servers/select.ts';
import { removeEntry } from '../../sync/edit/removed.ts';
import { ownershipOf, readLedger } from '../../sync/engine/ledger.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { readConfigText } from '../../system/text-file.ts';
import { type CopyEffect, takeEffect } from '../supervision/take-effect.ts';
import { asOneChange } from '../sync/one-change.ts';
import { ServerDraft } from './edit/draft.ts';
import { clientsOf, findPlaces, type Place, type Places } from './edit/places.ts';
import { confirmLifts, describeLifts } from './limits.ts';
import { stillTrashed } from './trash.ts';

/** Of `remove` and `restore`. */
export interface MoveResult extends Plan {
  name: string;
  copies: CopyEffect[];
}

type Removed = Pick<Trashed, 'removal' | 'from'>;

/** A client's own server that only shares its name with the inventory's goes only if the user says so. */
async function entriesToRemove(draft: ServerDraft, principal: Principal): Promise<Place[]> {
  const { chosen, isDefined, isNarrowed } = draft.places;
  const apart = isDefined && !isNarrowed ? chosen.filter(({ isSame, claim }) => !isSame && !claim) : [];
  const listed = apart.map(({ server }) => describeServer(server)).join('; ');
  const asks = apart.length > 0 && principal === 'user';
  if (asks && (await draft.context.confirm(`These differ from the inventory's: ${listed}. Remove them too?`)) === 'yes')
    return chosen;
  for (const place of apart)
    draft.say('skipped', "It starts something else than the inventory's.", place, {
      kind: 'remove',
      name: place.server.name,
      client: place.server.client,
    });
  return chosen.filter((place) => !apart.includes(place));
}

function draftInventory(draft: ServerDraft, going: readonly Place[]): void {
  const { chosen, others, isDefined, isNarrowed, apis, reading } = draft.places;
  if (isNarrowed) {
    // Or else the next `apply` would put it back.
    const leaving = clientsOf(going.filter(({ isApplied, claim }) => isApplied || claim));
    const present = reading.clients.filter((client) => apis.includes(client.id) || isInstalled(draft.context, client));
    const { clients = idsOf(present) } = draft.entry;
    if (isDefined && leaving.length > 0) draft.set({ clients: clients.filter((id) => !leaving.includes(id)) });
    return;
  }
  const stillBinds = [...chosen, ...others].some((place) => place.hasRelay && !going.includes(place));
  const isRefused = chosen.length > 0 && going.length === 0;
  if (isDefined || !(stillBinds || isRefused)) draft.entry = {};
  for (const id of apis) draft.applyTo.add(id);
}

/** An entry that `apply` wrote runs the inventory's server, and one in a file that cannot be read would stay behind. */
function noteUnreadEntries(draft: ServerDraft): void {
  const { name, reading, isDefined, isNarrowed, chosen } = draft.places;
  if (!isDefined || isNarrowed) return;
  const { ledger } = readLedger(draft.context.stateDir);
  const isUnread = (file: string): boolean => !chosen.some(({ server }) => server.file === file);
  for (const file of new Set(reading.problems.map((problem) => problem.file)))
    if (isUnread(file) && ownershipOf(ledger, file, name))
      draft.say('failed', `${file} cannot be read, so its entry stays and may not start. Mend the file, and apply.`);
}

/** Where a definition is offered goes with it. Its other options hold for adopted servers of its name too. */
function liftsOfRemoving({ context, inventory, places }: ServerDraft): string[] {
  const { old, entry } = inventory;
  return old ? describeLifts(context, old, entry ?? (places.isDefined ? { clients: [], projects: [] } : {})) : [];
}

async function askUser(draft: ServerDraft, { name, client, project }: ServerSelector): Promise<void> {
  const shared = draft.isShared ? ['  changes a file that others get through git'] : [];
  const flags = flagsOf({ client, project });
  const deed = `Remove ${JSON.stringify(name)}`;
  await confirmLifts(draft.context, deed, [...liftsOfRemoving(draft), ...shared], ['remove', name, ...flags]);
}

function removalFromInventory({ context, inventory: { name, old, entry } }: ServerDraft): Removed[] {
  if (!old || entry) return [];
  const config = openDocument('json', readConfigText(configFile(context.stateDir)) ?? '');
  return [{ removal: config.remove(['servers', name]) }];
}

/** The trash is written first, so a kill in between leaves an entry in both rather than in neither. */
async function moveToTrash(draft: ServerDraft, fromClients: ReadonlyMap<Place, Removed>): Promise<Plan> {
  const { context, places } = draft;
  const { name, old } = places;
  if (!isDeepStrictEqual(readEntries(context.stateDir).get(name), old))
    throw new UserError(`"${name}" was changed by something else meanwhile, so it was not removed. Try again.`);
  await draft.carryOut('remove', false);
  const [whole, before, own] = [readTrash(context.stateDir), stillTrashed(context), removalFromInventory(draft)];
  const removedAt = new Date().toISOString();
  const store = (items: Removed[]): void =>
    writeTrash(context.stateDir, [...before, ...items.map((item) => ({ name, removedAt, ...item }))]);
  store([...own, ...fromClients.values()]);
  try {
    const plan = await draft.carryOut('remove', true);
    store([...own, ...[...fromClients].flatMap(([{ server }, item]) => (hasLeft(plan, server) ? item : []))]);
    return plan;
  } catch (error) {
    if (isDeepStrictEqual(readEntries(context.stateDir).get(name), old)) writeTrash(context.stateDir, whole);
    throw error;
  }
}

function hasLeft({ files }: Plan, { file, section }: Place['server']): boolean {
  const entries = files.flatMap((planned) => (planned.file === file ? planned.entries : []));
  return entries.some(({ project, verb }) => verb === 'remove' && project === section);
}

function isRemovedBy(plan: Plan, { isDefined, isNarrowed }: Places): (server: KnownServer) => true | undefined {
  return ({ configured }) => (configured ? hasLeft(plan, configured) : isDefined && !isNarrowed) || undefined;
}

/** Moves a server from the inventory and from clients' files to the trash. Its secrets stay until it is purged. */
export async function removeServer(
  context: Context,
  selector: ServerSelector,
  principal: Principal = 'assistant',
  { write } = { write: true },
): Promise<MoveResult> {
  const { name } = selector;
  const places = await findPlaces(context, selector);
  const draft = new ServerDraft(context, places);
  const fromClients = new Map<Place, Removed>();
  for (const place of await entriesToRemove(draft, principal))
    draft.edit(place, (editor) => fromClients.set(place, removeEntry(context, editor, place.server, place.claim)));
  // An entry that cannot be removed keeps its limits.
  const preview = await draft.carryOut('remove', false);
  draftInventory(
    draft,
    places.chosen.filter(({ server }) => hasLeft(preview, server)),
  );
  noteUnreadEntries(draft);
  if (!write) return { name, ...(await draft.carryOut('remove', false)), copies: [] };
  if (principal !== 'user') await askUser(draft, selector);
  const plan = await asOneChange(context, { action: 'remove', summary: name }, () =>
    withOwnLock(context.stateDir, () => moveToTrash(draft, fromClients)),
  );
  const isRemoved = isRemovedBy(plan, places);
  const running = places.running.filter(isRemoved);
  return { name, ...plan, copies: await takeEffect(context, { ...places, running }, plan, { isRemoved }) };
}
