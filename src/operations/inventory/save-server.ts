import { isDeepStrictEqual } from 'node:util';
import { loadClients } from '../../clients/descriptors.ts';
import { flagsOf, ownCommand } from '../../config/own-command.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { UserError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { Blocked } from '../../core/ways.ts';
import {
  changedEntry,
  checkServerName,
  launchLines,
  readEntries,
  startsOtherCode,
  validEntry,
} from '../../inventory/entries.ts';
import { unmasked } from '../../inventory/masks.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { referencedSecrets } from '../../inventory/secrets.ts';
import { separateSecrets } from '../../inventory/separate-secrets.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { checkKnown, idsOf } from '../../servers/select.ts';
import { checkEdit, editInventory } from '../../sync/edit-inventory.ts';
import type { Notice } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import type { CopyEffect } from '../supervision/restart-when-free.ts';
import { followSecrets } from '../sync/follow-secrets.ts';
import { saveSecrets, storedNames } from '../sync/replace-secret.ts';
import { withLineSplit } from '../whole-line.ts';
import { completedEntry } from './completed-entry.ts';
import { isKnownName } from './edit/places.ts';
import { describeLifts, reloadLimits } from './limits.ts';

export interface SaveRequest {
  name: string;
  /** Fields of an inventory entry. In an update, absent ones stay, maps merge by key, and null removes. */
  entry: JsonObject;
  /** What to do where the name is taken. */
  existing: 'refuse' | 'update' | 'replace';
}

export interface SaveResult {
  name: string;
  /** Nothing is written for `declined` and `needs-consent`. */
  outcome: 'added' | 'updated' | 'unchanged' | 'declined' | 'needs-consent';
  entry: InventoryEntry;
  /** The names under which literal secrets went into secrets.json. */
  movedSecrets: string[];
  /** The stored secrets that got a new value. */
  replacedSecrets?: string[];
  /** What came of that. */
  notices?: Notice[];
  copies?: CopyEffect[];
  /** Secrets that the entry names and secrets.json lacks. */
  missingSecrets: string[];
  /** Those that stand in a new entry for values other than keys. */
  placeholders?: string[];
  /** For `needs-consent`: what the user can run to make the change. */
  commands: string[];
}

interface Plan {
  old: JsonObject | undefined;
  entry: InventoryEntry;
  stored: Record<string, string>;
  secrets: Record<string, string>;
  /** The limits that the change lifts, a line each. */
  lifts: string[];
  needsConsent: boolean;
}

const switchesOn = (old: InventoryEntry | undefined, entry: InventoryEntry): boolean =>
  old?.enabled === false && entry.enabled !== false;

function plan(context: Context, { name, entry: changes, existing }: SaveRequest, principal: Principal): Plan {
  const old = readEntries(context.stateDir).get(name);
  if (old && existing === 'refuse') {
    throw new Blocked(`"${name}" is in the inventory already.`, { kind: 'update-existing' });
  }
  const base = existing === 'update' ? (old ?? {}) : {};
  const given = validEntry(name, changedEntry(base, unmasked(changes, old) as JsonObject));
  const checkClients = (ids: string[]): void => checkKnown('client', ids, idsOf(loadClients(context).clients));
  if (changes.clients) checkClients(given.clients ?? []);
  if (changes.tools) checkClients(Object.keys(given.tools?.clients ?? {}));
  const stored = readSecretValues(context);
  const { entry, secrets } = separateSecrets(context.stateDir, name, { old, given }, stored);
  const isNewCode = startsOtherCode(old, given, { entry, secrets });
  // `import` leaves a project's server switched off, since the user may never have agreed to run it.
  const startsCode = isNewCode || switchesOn(old, entry);
  const lifts = describeLifts(context, old ?? {}, entry);
  return { old, entry, stored, secrets, lifts, needsConsent: startsCode || (principal !== 'user' && lifts.length > 0) };
}

function addArgv(name: string, entry: InventoryEntry, replaces: boolean): string[] {
  const { command, args = [], env = {}, headers = {}, cwd, url, transport, ...others } = entry;
  return [
    ...['add', name, ...(replaces ? ['--replace'] : [])],
    ...flagsOf({ cwd, url, transport }),
    ...Object.entries(env).flatMap(([key, value]) => ['--env', `${key}=${value}`]),
    ...Object.entries(headers).flatMap(([key, value]) => ['--header', `${key}: ${value}`]),
    ...(Object.keys(others).length > 0 ? ['--entry', JSON.stringify(others)] : []),
    ...(command === undefined ? [] : ['--', command, ...args]),
  ];
}

function question(context: Context, name: string, { old, entry, lifts }: Plan): string {
  const lines = launchLines(entry);
  const verb = switchesOn(old, entry) ? 'Switch on' : old ? 'Change' : 'Add';
  const reach = entry.clients?.length === 0 ? 'No client gets it yet.' : 'Your clients will use it.';
  const isTaken = !old && isKnownName(context, name);
  const taken = isTaken
    ? ['A client has a server of this name already. Its entry stays, and both get the same options.']
    : [];
  return [`${verb} the MCP server ${JSON.stringify(name)}? ${reach}`, ...lines, ...lifts, ...taken].join('\n');
}

function resultOf(context: Context, name: string, planned: Plan, outcome: SaveResult['outcome']): SaveResult {
  const { old, entry, stored, secrets } = planned;
  const saved = outcome !== 'declined' && outcome !== 'needs-consent';
  const available = { ...stored, ...(saved && secrets) };
  const missingSecrets = [...new Set(referencedSecrets(entry))].filter((secret) => !Object.hasOwn(available, secret));
  const redactor = redactorFor(context, [entry]);
  redactor.learn(Object.values(secrets));
  const steps = [...missingSecrets.map((secret) => ['secret', 'set', secret]), addArgv(name, entry, old !== undefined)];
  const commands = outcome === 'needs-consent' ? steps.map((argv) => redactor.text(ownCommand(...argv))) : [];
  return {
    name,
    outcome,
    entry: redactor.data(entry),
    ...storedNames(context.stateDir, saved ? secrets : {}),
    missingSecrets,
    commands,
  };
}

/**
 * Adds or changes an inventory entry. A change to what runs, whether it runs, or where secrets go needs the user's own
 * yes. So does lifting a limit, unless the user is the one who asks for it.
 */
export async function saveServer(
  context: Context,
  given: SaveRequest,
  principal: Principal = 'assistant',
): Promise<SaveResult> {
  const { name } = given;
  checkServerName(name);
  const { entry, toEdit } = await completedEntry(context, name, withLineSplit(context, given.entry));
  const request = { ...given, entry };
  const shown = plan(context, request, principal);
  checkEdit(context.stateDir, (config) => config.set(['servers', name], shown.entry));
  const consent = shown.needsConsent ? await context.confirm(question(context, name, shown)) : 'yes';
  if (consent !== 'yes') return resultOf(context, name, shown, consent === 'no' ? 'declined' : 'needs-consent');

  const { result, change } = await withOwnLock(context.stateDir, async () => {
    const planned = plan(context, request, principal);
    const isAgreed =
      shown.needsConsent && isDeepStrictEqual([planned.entry, planned.lifts], [shown.entry, shown.lifts]);
    if (planned.needsConsent && !isAgreed) {
      throw new UserError(`"${name}" was changed by something else meanwhile, so nothing was saved. Try again.`);
    }
    // Secrets go first, so that no entry ever names one that is not there.
    const saved = resultOf(context, name, planned, planned.old ? 'updated' : 'added');
    const change = await saveSecrets(context, planned.secrets);
    const { changed } = await editInventory(context.stateDir, (config) => config.set(['servers', name], planned.entry));
    const isSame = !changed && Object.keys(planned.secrets).length === 0;
    return { result: isSame ? { ...saved, outcome: 'unchanged' as const } : saved, change };
  });
  await reloadLimits(context, name, shown.old ?? {}, shown.entry);
  if (result.replacedSecrets) {
    result.notices = change.notices;
    result.copies = await followSecrets(context, await loadServers(context), result.replacedSecrets, change);
  }
  return toEdit.length > 0 ? { ...result, placeholders: toEdit } : result;
}
