import { isDeepStrictEqual } from 'node:util';
import type { ClientEntry } from '../../../core/client-entries.ts';
import type { DefinitionFields } from '../../../core/definition.ts';
import { UserError } from '../../../core/errors.ts';
import { isObject, type JsonObject, mapValues, stringAt } from '../../../core/json.ts';
import { Blocked, type Way } from '../../../core/ways.ts';
import { unmasked } from '../../../inventory/masks.ts';
import { describeServer } from '../../../servers/select.ts';
import { remoteBehind } from '../../../sync/adopt/release.ts';
import { type EntryPatch, patchEntry } from '../../../sync/edit/launch.ts';
import { inClientSyntax } from '../../../sync/edit/references.ts';
import { definitionIn } from '../../../sync/entries/definitions.ts';
import { entryIn } from '../../../sync/entries/fields.ts';
import type { ServerDraft } from './draft.ts';
import { clientsOf, type Place } from './places.ts';

export interface LaunchEdit {
  /** A JSON merge patch to the fields that say what starts. */
  changes: JsonObject;
  /** Variables of a local server, and headers of a remote one. */
  unset: readonly string[];
  /** Gives the same command or URL also to copies that have different ones now. */
  all: boolean;
}

/** The changes to one copy, with its own values where they hold our mask. */
function changesTo(stored: DefinitionFields, { changes, unset }: LaunchEdit): JsonObject {
  const field = (changes.url ?? stored.url) && !changes.command ? 'headers' : 'env';
  const own = unmasked(changes, stored) as JsonObject;
  const isUnset = (name: string): boolean =>
    unset.some((given) => given === name || (field === 'headers' && given.toLowerCase() === name.toLowerCase()));
  const gone = Object.keys(stored[field] ?? {}).filter(isUnset);
  if (gone.length === 0 || own[field] === null) return own;
  return { ...own, [field]: { ...Object.fromEntries(gone.map((name) => [name, null])), ...(own[field] ?? {}) } };
}

/** What a client's entry starts, in that client's own spelling. */
export function writtenIn(entry: ClientEntry): DefinitionFields {
  const { wrapper, command, args, env, forwardedEnv, cwd, url, headers, headersFromEnv } = entry;
  const carried = wrapper?.kind === 'url' ? remoteBehind(entry, wrapper).headers : {};
  if (url !== null) return { url, headers: { ...headersFromEnv, ...headers, ...carried } };
  const forwarded = Object.fromEntries(forwardedEnv.map((name) => [name, '']));
  return { command: command ?? undefined, args, env: { ...forwarded, ...env }, cwd: cwd ?? undefined };
}

function patchFor(entry: ClientEntry, edit: LaunchEdit): EntryPatch {
  const stored = writtenIn(entry);
  const { env, headers, args, transport, ...rest } = changesTo(stored, edit);
  const members = (given: unknown, old = {}): unknown => (given === null ? mapValues(old, () => null) : given);
  return {
    ...rest,
    args: args === null ? [] : args,
    env: members(env, stored.env),
    headers: members(headers, stored.headers),
    transport: transport === 'stdio' || transport === null ? undefined : transport,
  } as EntryPatch;
}

/** The parts that the edit replaces whole. */
function replacedIn({ command, args = [], url }: DefinitionFields, changes: JsonObject): unknown[] {
  const switchesKind = url === undefined ? 'url' in changes : 'command' in changes;
  const replaces = (field: string): boolean => switchesKind || field in changes;
  return [replaces('command') && command, replaces('args') && args, replaces('url') && url];
}

/** Those of the copies that may get the edit. Throws where it would make different ones the same, unasked. */
function withoutFlattening(draft: ServerDraft, copies: Place[], { changes, all }: LaunchEdit, ours: boolean): Place[] {
  const { context, places } = draft;
  const keyOf = (fields: DefinitionFields): string => JSON.stringify(replacedIn(fields, changes));
  const keyAt = ({ server }: Place): string => keyOf(definitionIn(context, server));
  const wanted = keyOf({ ...changes, args: changes.args ?? [] } as DefinitionFields);
  const losing = copies.filter((place) => keyAt(place) !== wanted);
  const waysTo = (among: Place[]): Way[] => [
    ...among.map(({ server: { client, project } }) => ({ kind: 'copy', client, project }) as const),
    { kind: 'all-copies' },
  ];
  if (all) return copies;
  if (ours) {
    const apart = losing.filter((place) => !place.isSame && keyAt(place) !== keyOf(places.old ?? {}));
    for (const place of apart)
      draft.say('skipped', "It starts something else than the inventory's.", place, ...waysTo([place]));
    return copies.filter((place) => !apart.includes(place));
  }
  if (new Set(losing.map(keyAt)).size <= 1) return copies;
  const listed = losing.map(({ server }) => describeServer(server)).join('; ');
  throw new Blocked(
    `Nothing was changed: these start different things, which would be lost: ${listed}.`,
    ...waysTo(losing),
  );
}

/** The diff masks values, so it cannot show these. */
function warnOfValues(draft: ServerDraft, copies: readonly Place[], { changes }: LaunchEdit): void {
  const written = copies.map(({ server }) => definitionIn(draft.context, server));
  for (const field of ['env', 'headers']) {
    for (const name of Object.keys(isObject(changes[field]) ? changes[field] : {})) {
      if (new Set(written.flatMap((fields) => stringAt(fields, field, name) ?? [])).size > 1)
        draft.say('note', `Its copies had different values for ${name}, and all get the same.`);
    }
  }
  const hostOf = (url: unknown): string | undefined => URL.parse(String(url))?.host;
  const moves = ({ url, headers = {} }: DefinitionFields): boolean =>
    Object.keys(headers).length > 0 && hostOf(url) !== hostOf(changes.url);
  if (changes.url && [...written, draft.places.old ?? {}].some(moves))
    draft.say('note', 'Its headers now go to another host.');
}

/** Changes what the server starts, in the inventory and in each client's own entry. */
export function draftLaunch(draft: ServerDraft, edit: LaunchEdit): void {
  const { context, places } = draft;
  const { name, chosen, others, isDefined, isNarrowed } = places;
  if (isDeepStrictEqual(edit.changes, {}) && edit.unset.length === 0) return;
  const ours = isDefined && (!isNarrowed || chosen.some(({ isApplied }) => isApplied));
  const sharers = isNarrowed && ours ? [...clientsOf(others.filter(({ isApplied }) => isApplied)), ...places.apis] : [];
  if (sharers.length > 0) {
    const shared = `"${name}" is defined once, in the inventory, and ${sharers.join(', ')} would get the change too.`;
    throw new UserError(`${shared} Name no client or project to change it for all.`);
  }
  if (!isDefined && chosen.length === 0) throw new UserError(`No client has "${name}". Add it first.`);
  const own = chosen.filter(({ isApplied }) => !isApplied);
  for (const place of own.filter(({ server }) => server.wrapper?.kind === 'inventory'))
    draft.say('refused', `It runs "${place.server.wrapper?.name}" of an inventory. Edit that.`, place);
  const copies = withoutFlattening(
    draft,
    own.filter(({ server }) => server.wrapper?.kind !== 'inventory'),
    edit,
    ours,
  );
  warnOfValues(draft, copies, edit);
  if (ours) {
    const { env, headers } = draft.entry;
    draft.set(changesTo(draft.entry, edit));
    const isEmptied = (now?: object, before?: object): boolean => now !== before && isDeepStrictEqual(now, {});
    if (isEmptied(draft.entry.env, env)) draft.set({ env: null });
    if (isEmptied(draft.entry.headers, headers)) draft.set({ headers: null });
    draft.followInventory();
  }
  for (const place of copies) {
    if ('envFile' in edit.changes)
      draft.say(
        'refused',
        `Only an inventory server's \`envFile\` can be set. Change it in ${place.server.file}.`,
        place,
      );
    else
      draft.edit(place, (editor) =>
        patchEntry(context, editor, inClientSyntax(editor, patchFor(entryIn(editor), edit))),
      );
  }
}
