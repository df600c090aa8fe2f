import { withOptIn } from '../../../config/opt-in.ts';
import { configFile } from '../../../config/settings.ts';
import { isExcepted, isSwitchedOff } from '../../../config/switched-off.ts';
import type { Way } from '../../../core/ways.ts';
import { foreignOwner, sharingRepository } from '../../../sync/edit/jobs.ts';
import { listAsOff, unlistAsOff } from '../../../sync/edit/own-switch.ts';
import { setOwnFlag } from '../../../sync/entries/fields.ts';
import type { ServerDraft } from './draft.ts';
import { clientsOf, type Place } from './places.ts';

function setDisabledIn(draft: ServerDraft, clients: readonly string[]): void {
  const next = [...new Set(clients)];
  if (String(next) !== String(draft.entry.disabledIn ?? [])) draft.set({ disabledIn: next.length > 0 ? next : null });
}

export function disableInClient(draft: ServerDraft, place: Place): void {
  const { server } = place;
  const settings = draft.places.reading.readings.get(server.client)?.settings;
  if (!settings || !server.enabled || server.disabledHere) return;
  const { client } = settings;
  const owner = foreignOwner(server);
  const hasFlag = client.entry.off !== undefined && !owner && !sharingRepository(draft.context, server);
  const setting = hasFlag ? undefined : listAsOff(settings, server);
  const ways: Way[] = server.supervised ? [] : [{ kind: 'adopt', name: server.name, client: client.id }];
  const refusal = `${client.name} has no switch in its files. Switch it off there, or remove it.`;
  if (setting) {
    draft.settings.push(setting);
    if (setting.onlyIn) {
      const reach = `${client.name} switches a server off by project, so this holds only in ${setting.onlyIn}`;
      draft.say('note', `${reach}.${owner || server.supervised ? '' : ' An adopted one goes off in all.'}`, place);
    }
  } else if (owner) draft.say('refused', `${owner} Switch it off in ${client.name}.`, place);
  else draft.edit(place, (editor) => setOwnFlag(editor, false, refusal, ...ways));
}

/** Our switch goes by name, so it would reach the `caught` namesakes too. One that it had off already stays off. */
function exceptNamesakes(draft: ServerDraft, caught: readonly Place[]): void {
  const { chosen, others, old } = draft.places;
  const { userHome } = draft.context;
  const wasOff = ({ server, hasRelay, isApplied }: Place): boolean =>
    hasRelay && isSwitchedOff(old, server.client, isApplied) && !isExcepted(old, server.project, userHome);
  const bound = [...chosen, ...others.filter(wasOff)].map(({ server }) => server.project);
  const folders = [...(draft.entry.exceptOwnIn ?? []), ...caught.flatMap(({ server }) => server.project ?? [])];
  const exceptOwnIn = [...new Set(folders)].filter((folder) =>
    bound.every((project) => !isExcepted({ exceptOwnIn: [folder] }, project, userHome)),
  );
  if (String(exceptOwnIn) !== String(draft.entry.exceptOwnIn ?? []))
    draft.set({ exceptOwnIn: exceptOwnIn.length > 0 ? exceptOwnIn : null });
  for (const place of caught.filter((one) => !wasOff(one) && !isExcepted(draft.entry, one.server.project, userHome)))
    draft.say('note', `Its namesake in ${place.server.project} goes off too.`, place);
}

function disable(draft: ServerDraft): void {
  const { chosen, others, isDefined, isNarrowed } = draft.places;
  const twinsOf = ({ server }: Place): Place[] =>
    others.filter((other) => other.hasRelay && other.server.client === server.client);
  const relayed = chosen.filter(({ hasRelay }) => hasRelay);
  const wholly = !isNarrowed && (isDefined || relayed.length > 0 || chosen.length === 0);
  if (wholly) draft.set({ enabled: false });
  if (wholly && isDefined) draft.followInventory();
  const uncovered = relayed.filter(({ isApplied }) => !wholly || (isDefined && !isApplied));
  if (isDefined || draft.entry.enabled !== false)
    setDisabledIn(draft, [...(draft.entry.disabledIn ?? []), ...clientsOf(uncovered)]);
  const caught = wholly && !isDefined ? others.filter(({ hasRelay }) => hasRelay) : uncovered.flatMap(twinsOf);
  exceptNamesakes(draft, caught);
  for (const place of chosen) {
    if (relayed.includes(place)) continue;
    // The next `apply` would take an imported entry out, and its client's switch would then outlast `enable`.
    if (wholly && isDefined && place.claim) draft.applyTo.add(place.server.client);
    else if (!(wholly && place.isApplied)) disableInClient(draft, place);
  }
}

export function enableInClient(draft: ServerDraft, place: Place): void {
  const { server } = place;
  const settings = draft.places.reading.readings.get(server.client)?.settings;
  if (!settings || (server.enabled && !server.disabledHere)) return;
  const { edits, others } = unlistAsOff(settings, server);
  draft.settings.push(...edits);
  const reason = server.disabledHere ?? server.disabledBy;
  const isExplained = edits.length > 0 || (place.hasRelay && reason === configFile(draft.context.stateDir));
  const rest = others[0] ?? (isExplained ? null : reason);
  if (rest) draft.say('refused', `It stays off because of ${rest}. Change that in ${settings.client.name}.`, place);
  else if (reason === null) draft.edit(place, (editor) => setOwnFlag(editor, true, 'It has no switch.'));
}

function enable(draft: ServerDraft): void {
  const { chosen, others, isDefined, isNarrowed } = draft.places;
  const { enabled, disabledIn = [] } = draft.entry;
  const stayOff = [...disabledIn];
  if (enabled === false && !(isNarrowed && isDefined)) {
    draft.set({ enabled: null });
    stayOff.push(...clientsOf(others.filter(({ hasRelay }) => hasRelay)));
    if (isDefined) draft.offerToClients();
  } else if (enabled === false && chosen.some(({ isApplied }) => isApplied)) {
    draft.say('refused', 'It is disabled for all clients. Name no client or project to enable it.');
  }
  setDisabledIn(draft, isNarrowed ? stayOff.filter((id) => !clientsOf(chosen).includes(id)) : []);
  const { exceptOwnIn, ...switches } = draft.entry;
  if (exceptOwnIn && switches.enabled !== false && !switches.disabledIn) draft.set({ exceptOwnIn: null });
  for (const place of chosen) enableInClient(draft, place);
  const offIn = Object.entries(withOptIn(draft.context, draft.entry).byProject ?? {}).filter(
    ([, limits]) => limits.enabled === false || limits.disabledIn,
  );
  for (const [folder] of offIn)
    draft.say('note', `It stays off in ${folder}.`, undefined, {
      kind: 'enable',
      name: draft.places.name,
      project: folder,
    });
}

/** Through our config for a relay, which obeys at once, and otherwise by the client's own switch. */
export const draftSwitch = (draft: ServerDraft, enabled: boolean): void => (enabled ? enable(draft) : disable(draft));
