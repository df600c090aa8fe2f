import { isDeepStrictEqual } from 'node:util';
import { ownCommand } from '../../config/own-command.ts';
import { entryFor, holderOf } from '../../config/own-options.ts';
import { entrySchema } from '../../config/schema.ts';
import { readSecrets } from '../../config/secrets.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { faultText } from '../../core/schema.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { changedEntry, isLaunchField, readEntries } from '../../inventory/entries.ts';
import { extractSecrets, referencedSecrets } from '../../inventory/secrets.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import type { Action, Plan } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { type CopyEffect, takeEffect } from '../supervision/take-effect.ts';
import { asOneChange } from '../sync/one-change.ts';
import { storedNames } from '../sync/replace-secret.ts';
import { sealOf } from '../sync/seal.ts';
import { withLineSplit } from '../whole-line.ts';
import { ServerDraft } from './edit/draft.ts';
import { draftInProject, folderOf } from './edit/in-project.ts';
import { draftLaunch } from './edit/launch.ts';
import { draftOptions } from './edit/options.ts';
import { findPlaces, isKnownName } from './edit/places.ts';
import { draftSwitch } from './edit/switch.ts';
import { draftTools } from './edit/tools.ts';
import { describeLifts } from './limits.ts';
import { type SaveResult, saveServer } from './save-server.ts';

export interface EditRequest extends ServerSelector {
  /** Fields as the inventory spells them. Absent ones stay, maps merge by key, and null removes. */
  entry?: JsonObject;
  /** Variables of a local server, and headers of a remote one. */
  unset?: readonly string[];
  hide?: readonly string[];
  show?: readonly string[];
  /** Where a list for all clients hides a tool that one client is to get, the other clients' own lists take over. */
  splitsLists?: boolean;
  /** Where no project is named, leaves the entries of the working directory's project alone too. */
  userWide?: boolean;
  /** Gives the same command or URL also to copies that have different ones now. */
  all?: boolean;
  /** Restarts a copy even while it holds a call. */
  force?: boolean;
}

/** `entry` is the inventory's, which is empty for a server that only clients have. */
export interface EditResult extends Omit<SaveResult, 'notices'>, Plan {
  copies: CopyEffect[];
}

/** The user in person is asked with the diff, has said yes by naming the deed, or has agreed to the preview with a seal. */
type Asker = Principal | 'user-has-agreed' | { seal: string | undefined };

const fieldsOf = (entry: JsonObject, test: (field: string) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(entry).filter(([field, value]) => value !== undefined && test(field)));

const launchOf = ({ entry = {} }: EditRequest): JsonObject => fieldsOf(entry, isLaunchField);

function check(request: EditRequest): void {
  const { name, entry = {}, hide = [], show = [] } = request;
  const given = changedEntry({}, entry);
  const [fault] = entrySchema.faultsOf(given, []);
  if (fault) throw new UsageError(`"${name}" was not changed: ${faultText(fault)}.`);
  if ((entry.command === null && !entry.url) || (entry.url === null && !entry.command))
    throw new UsageError('A server needs a command or a URL. `remove` takes it away.');
  if (typeof entry.url === 'string' && !/^(?:https?:\/\/[^\s/]|\$\{)/i.test(entry.url))
    throw new UsageError('A URL starts with http:// or https://.');
  const both = hide.find((tool) => show.includes(tool));
  if (both !== undefined) throw new UsageError(`"${both}" cannot be both hidden and shown.`);
  if ([...hide, ...show].includes('')) throw new UsageError("A tool's name is empty.");
}

async function draftOf(context: Context, request: EditRequest): Promise<ServerDraft> {
  const { entry = {}, unset = [], hide = [], show = [], all = false, splitsLists } = request;
  // A server of every project can be limited in one, but has no command or options of its own there.
  const onlyLimits = unset.length === 0 && Object.keys(fieldsOf(entry, (field) => field !== 'enabled')).length === 0;
  const reach = request.userWide && request.project === undefined ? 'none' : onlyLimits ? 'nearest' : 'own';
  const draft = new ServerDraft(context, await findPlaces(context, request, reach));
  const changes = launchOf(request);
  draft.places.redactor.learnFrom({ ...changedEntry({}, changes), own: true });
  draftLaunch(draft, { changes, unset, all });
  draftOptions(
    draft,
    fieldsOf(entry, (field) => !isLaunchField(field) && field !== 'enabled'),
  );
  const enabled = entry.enabled === undefined ? undefined : entry.enabled !== false;
  const folder = folderOf(draft.places);
  if (folder !== undefined) draftInProject(draft, folder, { enabled, hide, show });
  else {
    draftTools(draft, { hide, show }, splitsLists);
    if (enabled !== undefined) draftSwitch(draft, enabled);
  }
  return draft;
}

/** The request without its literal secrets, as it may be shown. */
function shownFields({ stateDir }: Context, request: EditRequest): JsonObject {
  const { name, entry = {} } = request;
  const launch = changedEntry({}, launchOf(request));
  const hidden = extractSecrets(name, launch, readSecrets(stateDir), readMarks(stateDir)).entry;
  return fieldsOf({ ...entry, ...hidden }, () => true);
}

/** Undefined where the assistant may make the change unasked. Values are JSON, so that none can pass for the question. */
function assistantsQuestion(draft: ServerDraft, request: EditRequest, { files }: Plan): string[] | undefined {
  const { old, entry } = draft.inventory;
  const { show = [], unset = [] } = request;
  const inClients = files.some(({ client }) => client !== null);
  const launches = Object.keys(launchOf(request)).length + unset.length > 0;
  const enables = request.entry?.enabled !== undefined && request.entry.enabled !== false;
  const adds = files.some(({ client, entries }) => client !== null && entries.some(({ verb }) => verb === 'add'));
  const lifts = describeLifts(draft.context, old ?? {}, entry ?? {});
  const runsNew = draft.relaunchesInventory || adds || (inClients && (launches || enables || show.length > 0));
  if (!runsNew && lifts.length === 0 && !draft.isShared) return undefined;
  const facts = {
    ...shownFields(draft.context, request),
    ...(show.length > 0 && { show }),
    ...(unset.length > 0 && { unset }),
  };
  return [...Object.entries(facts).map(([field, value]) => `  ${field}: ${JSON.stringify(value)}`), ...lifts];
}

function question(name: string, { files, notices }: Plan, facts: readonly string[]): string {
  const remarks = notices.map(({ client, message }) => (client ? `${client}: ${message}` : message));
  return [
    ...files.map(({ diff }) => `${diff}\n`),
    ...remarks,
    `Change the MCP server ${JSON.stringify(name)}?`,
    ...facts,
  ].join('\n');
}

function editArgv({ name, client, project, entry = {}, unset = [], hide = [], show = [] }: EditRequest): string[] {
  const { command, args, env, headers, ...options } = fieldsOf(entry, () => true);
  const each = (flag: string, values: readonly (string | undefined)[]): string[] =>
    values.flatMap((value) => (value === undefined ? [] : [flag, value]));
  const members = (flag: string, sign: string, map: unknown): string[] =>
    Object.entries(isObject(map) ? map : {}).flatMap(([key, value]) =>
      value === null ? ['--unset', key] : [flag, key + sign + value],
    );
  const isWhole = command !== undefined && args !== undefined;
  const sets = Object.entries({ ...options, ...(!isWhole && { command, args }) }).map(([field, value]) =>
    value === undefined ? undefined : `${field}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return [
    ...['edit', name, ...each('--client', [client]), ...each('--project', [project])],
    ...[...members('--env', '=', env), ...members('--header', ': ', headers), ...each('--unset', unset)],
    ...[...each('--hide', hide), ...each('--show', show), ...each('--set', sets)],
    ...(isWhole ? ['--', String(command), ...(Array.isArray(args) ? args.map(String) : [])] : []),
  ];
}

function resultOf(draft: ServerDraft, request: EditRequest, plan: Plan, outcome: SaveResult['outcome']): EditResult {
  const { name, redactor } = draft.places;
  const { entry = {}, secrets } = draft.inventory;
  const available = { ...readSecrets(draft.context.stateDir), ...secrets };
  const missingSecrets = [...new Set(referencedSecrets(entry))].filter((secret) => !Object.hasOwn(available, secret));
  const commands = outcome === 'needs-consent' ? [ownCommand(...redactor.data(editArgv(request)))] : [];
  const stored = storedNames(draft.context.stateDir, outcome === 'updated' ? secrets : {});
  return { name, outcome, entry: redactor.data(entry), ...stored, missingSecrets, commands, ...plan, copies: [] };
}

function summaryOf({ name, entry = {}, unset = [], hide = [], show = [] }: EditRequest, action: Action): string {
  const deeds = Object.entries({ set: Object.keys(fieldsOf(entry, () => true)), unset, hide, show });
  const said = deeds.flatMap(([verb, names]) => (names.length > 0 ? `${verb} ${names.join(', ')}` : []));
  return action === 'edit' ? `${name}: ${said.join('; ')}` : name;
}

/** What binds one server, before the change and after it. */
function entriesOf(
  { places, entry, context }: ServerDraft,
  { configured }: KnownServer,
): [InventoryEntry, InventoryEntry] {
  const own = (named: InventoryEntry): InventoryEntry => {
    const { ownOptionsIn, ownToolsIn, ...rest } = entryFor(named, holderOf(configured), context.userHome);
    return rest;
  };
  return [own(places.old ?? {}), own(entry)];
}

/** A namesake that the change leaves as it was. */
function isSpared(draft: ServerDraft, server: KnownServer): boolean {
  const isOther = draft.places.others.some((place) => place.server === server.configured && !place.isApplied);
  return isOther && isDeepStrictEqual(...entriesOf(draft, server));
}

/** Whether the plan changed what this server's relay would start. */
function relaunchTest(draft: ServerDraft, request: EditRequest, { files }: Plan): (server: KnownServer) => boolean {
  const launches = Object.keys(launchOf(request)).length + (request.unset?.length ?? 0) > 0;
  return (server) => {
    const { configured } = server;
    const [old, entry] = entriesOf(draft, server);
    if (old.needsService !== entry.needsService || (old.share ?? false) !== (entry.share ?? false)) return true;
    if (configured?.wrapper?.kind === 'inventory' || !configured)
      return draft.relaunchesInventory || files.some(({ secret }) => secret);
    const isIt = ({ project }: { project: string | null }): boolean => project === configured.section;
    return launches && files.some(({ file, entries }) => file === configured.file && entries.some(isIt));
  };
}

async function change(context: Context, given: EditRequest, asker: Asker, action: Action): Promise<EditResult> {
  check(given);
  const request = { ...given, entry: withLineSplit(context, given.entry ?? {}) };
  const shown = await draftOf(context, request);
  const preview = await shown.carryOut(action, false);
  if (preview.files.length === 0) return resultOf(shown, request, preview, 'unchanged');
  if (typeof asker === 'object' && asker.seal !== sealOf(preview))
    return resultOf(shown, request, preview, 'needs-consent');
  const facts = asker === 'assistant' ? assistantsQuestion(shown, request, preview) : asker === 'user' ? [] : undefined;
  const consent = facts ? await context.confirm(question(request.name, preview, facts)) : 'yes';
  if (consent !== 'yes') return resultOf(shown, request, preview, consent === 'no' ? 'declined' : 'needs-consent');

  const draft = facts ? await draftOf(context, request) : shown;
  const result = await asOneChange(context, { action, summary: summaryOf(request, action) }, () =>
    withOwnLock(context.stateDir, async () => {
      const isAsShown =
        isDeepStrictEqual(readEntries(context.stateDir).get(request.name), shown.places.old) &&
        (asker === 'user-has-agreed' || sealOf(await draft.carryOut(action, false)) === sealOf(preview));
      if (!isAsShown)
        throw new UserError(
          `"${request.name}" was changed by something else meanwhile, so nothing was saved. Try again.`,
        );
      // Once they are stored, the secrets would no longer count as moved.
      const saved = resultOf(draft, request, preview, 'updated');
      const plan = await draft.carryOut(action, true);
      return { ...saved, ...plan, outcome: plan.files.length > 0 ? saved.outcome : 'unchanged' } satisfies EditResult;
    }),
  );
  const enabled = request.entry?.enabled === undefined ? undefined : request.entry.enabled !== false;
  const running = draft.places.running.filter((server) => !isSpared(draft, server));
  // A relay takes up a new idle stop at once, unlike the rest of `health`.
  const healthOf = ({ health }: InventoryEntry = {}): object => ({ ...health, idleStopMs: 0 });
  const isIdleStop = (field: string): boolean =>
    field === 'health' &&
    running
      .map((server) => entriesOf(draft, server))
      .every(([old, entry]) => isDeepStrictEqual(healthOf(old), healthOf(entry)));
  const options = Object.keys(fieldsOf(request.entry, (field) => !isIdleStop(field)));
  const effects = {
    relaunches: relaunchTest(draft, request, result),
    enabled,
    options,
    force: request.force,
  };
  const copies = await takeEffect(context, { ...draft.places, running }, result, effects);
  return { ...result, copies, ok: result.ok && copies.every(({ outcome }) => outcome !== 'failed') };
}

/**
 * Changes a server wherever it lives, and has its supervised copies follow. The user is asked with the diff. On the
 * assistant's behalf they are asked only about what runs, a lifted limit, or a file that a team shares.
 */
export const editServer = (context: Context, request: EditRequest, asker: Asker): Promise<EditResult> =>
  change(context, request, asker, 'edit');

export interface ReviewedEdit extends EditResult {
  /** Stands for what the edit changes. */
  seal: string;
}

/** For a front that shows the diff itself. The edit is only previewed, unless `seal` is that of its present preview. */
export async function reviewEdit(context: Context, request: EditRequest, seal?: string): Promise<ReviewedEdit> {
  const result = await change(context, request, { seal }, 'edit');
  return { ...result, seal: sealOf(result) };
}

/** On the assistant's behalf: changes the server of this name, or adds one to the inventory where there is none. */
export async function addOrEditServer(context: Context, request: EditRequest): Promise<SaveResult | EditResult> {
  const { name, entry = {}, client, project, hide, show } = request;
  const isAboutOne = [client, project, show].some((given) => given !== undefined);
  if (isAboutOne || !(entry.command || entry.url) || isKnownName(context, name))
    return editServer(context, request, 'assistant');
  return saveServer(context, { name, entry: { ...entry, ...(hide && { tools: { deny: hide } }) }, existing: 'update' });
}

export interface EnableResult extends EditResult, ServerSelector {
  enabled: boolean;
  changed: boolean;
}

/** For the user in person. */
export async function setServerEnabled(
  context: Context,
  selector: ServerSelector,
  enabled: boolean,
): Promise<EnableResult> {
  const result = await change(
    context,
    { ...selector, entry: { enabled } },
    'user-has-agreed',
    enabled ? 'enable' : 'disable',
  );
  return { ...selector, ...result, enabled, changed: result.files.length > 0 };
}
