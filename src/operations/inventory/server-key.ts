// Replacing a key by its server's name, wherever it is kept: as a stored secret, or in a client's own entry.

import { readClients } from '../../clients/discover.ts';
import { ownCommand } from '../../config/own-command.ts';
import { readSecrets } from '../../config/secrets.ts';
import { UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerSelector } from '../../core/servers.ts';
import { Blocked } from '../../core/ways.ts';
import { usersOfSecret } from '../../inventory/secret-users.ts';
import { checkSecret } from '../../inventory/secrets.ts';
import { bareKey, keyNamed, keysOf, unknownKey } from '../../inventory/server-keys.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { foreignOwner, sharingRepository } from '../../sync/edit/jobs.ts';
import { type EntryKey, keysIn } from '../../sync/edit/secret-copies.ts';
import { withOwnLock } from '../../system/locks.ts';
import { followSecrets } from '../sync/follow-secrets.ts';
import { replaceCopies, wayToReplace } from '../sync/replace-secret.ts';
import { changeInventory, inventoryChange } from './edit/entry-change.ts';
import { findPlaces } from './edit/places.ts';
import {
  isWellDone,
  listSecrets,
  type SecretOptions,
  type SecretResult,
  type SecretUse,
  setSecret,
} from './secrets.ts';

/** A key that has been found, so that nobody types a value in vain. */
export interface FoundKey {
  /** The servers that will get the value. */
  users: string[];
  replace(value: string): Promise<SecretResult>;
}

async function replaceInEntries(
  context: Context,
  label: string,
  keys: readonly [EntryKey, ...EntryKey[]],
  given: string,
): Promise<SecretResult> {
  const [key] = keys;
  checkSecret(key.name, given);
  const value = bareKey(key.slots, given);
  // Asking the relays also has each read its entry, so that all go on redacting the old value.
  const known = await loadServers(context);
  const isMeant = ({ file, section }: EntryKey['server']): boolean =>
    keys.some(({ server }) => server.file === file && server.section === section);
  const change =
    value === key.value
      ? { files: [], notices: [] }
      : await withOwnLock(context.stateDir, () => replaceCopies(context, key, { value, inKeychain: false }, isMeant));
  const copies = await followSecrets(context, known, [], change, `because its key ${label} changed`);
  const notices = known.redactor.data(change.notices);
  const { files } = change;
  const ok = isWellDone(notices, copies);
  const server = key.server.name;
  return {
    name: label,
    server,
    ok,
    replaced: files.length > 0,
    keychain: false,
    usedBy: [server],
    files,
    notices,
    copies,
  };
}

/** Why an entry cannot get a new key from us, if it cannot. */
function obstacleTo(context: Context, { server }: EntryKey): string | undefined {
  const isTracked = sharingRepository(context, server) !== undefined;
  return isTracked ? `${server.file} is tracked by git, so no key is written to it.` : foreignOwner(server);
}

/** `wanted` is the key's variable, header or option, or the name of its secret. */
export async function findKey(
  context: Context,
  selector: ServerSelector,
  wanted: string,
  options: SecretOptions = {},
): Promise<FoundKey> {
  const { name, old, isDefined, isNarrowed, chosen, others, project } = await findPlaces(context, selector);
  const isOurs = isDefined && (!isNarrowed || chosen.some(({ isApplied }) => isApplied));
  // A key that was typed into the inventory becomes a secret first.
  const separated = isOurs ? inventoryChange(context, name, old, old) : undefined;
  const stored = keysOf(name, separated?.entry ?? {});
  const secret = keyNamed(stored, wanted)?.name;
  if (separated && secret !== undefined) {
    return {
      users: [...new Set([name, ...usersOfSecret(context.stateDir, secret).servers.keys()])],
      async replace(value) {
        checkSecret(secret, value);
        if (Object.keys(separated.secrets).length > 0) await changeInventory(context, [separated], true);
        return setSecret(context, secret, value, options);
      },
    };
  }
  const keysAt = (places: typeof chosen): EntryKey[] =>
    places.flatMap(({ server }) => keyNamed(keysIn(context, server), wanted) ?? []);
  const all = keysAt(chosen);
  const [key] = all;
  if (!key) throw unknownKey(name, [...stored, ...chosen.flatMap(({ server }) => keysIn(context, server))], wanted);
  if (options.keychain) {
    const way = `${ownCommand('import', name, '--keychain')}, and then ${ownCommand('apply')}`;
    throw new UserError(`A client's own entry cannot refer to the keychain. Move the server to the inventory: ${way}`);
  }
  const open = all.filter((one) => !obstacleTo(context, one));
  const [first] = open;
  if (!first) throw new UserError(`${wanted} was not changed. ${obstacleTo(context, key)}`);
  if (open.some(({ value }) => value !== first.value)) {
    const ways = open.map(({ server }) => wayToReplace(wanted, server));
    throw new Blocked(`The entries of "${name}" have different values for ${wanted}. Choose one.`, ...ways);
  }
  // The same key in another project's entry of this name is replaced too, since it is about to be revoked.
  const alike = isNarrowed ? [] : keysAt(others).filter(({ value }) => value === first.value);
  const there = project === undefined ? context : { ...context, cwd: project, caller: { ...context.caller, project } };
  return { users: [name], replace: (value) => replaceInEntries(there, wanted, [first, ...all, ...alike], value) };
}

/** On the assistant's behalf: the user types the value on a page of ours. */
export async function askForKey(context: Context, selector: ServerSelector, key: string): Promise<SecretResult> {
  const { users, replace } = await findKey(context, selector, key);
  const value = (await context.askValues?.({ about: users.join(', '), names: [key], isUntried: true }))?.[key];
  if (value !== undefined) return replace(value);
  const { name, client, project } = selector;
  const scope = [...(client ? ['--client', client] : []), ...(project ? ['--project', project] : [])];
  const command = ownCommand('secret', 'set', key, '--server', name, ...scope);
  throw new UserError(
    `${key} is unchanged, as the user gave no value. Never ask for it in the chat. They can run: ${command}`,
  );
}

/** A key in clients' own entries, with what `findKey` needs to find it. Never its value. */
export interface EntryKeyUse {
  key: string;
  server: ServerSelector;
  clients: string[];
}

/** One item for a server's key, or one for each entry where these have different values or belong to projects. */
function listEntryKeys(context: Context, secrets: readonly SecretUse[]): EntryKeyUse[] {
  const { servers } = readClients({ ...context, cwd: context.caller.project ?? context.cwd });
  const stored = readSecrets(context.stateDir);
  // An imported entry's key is listed as its secret, and changes with that.
  const isCopy = ({ server, value }: EntryKey): boolean =>
    secrets.some(({ name, usedBy }) => usedBy.includes(server.name) && stored[name] === value);
  const keys = servers
    .flatMap((server) => keysIn(context, server))
    .filter((key) => !isCopy(key) && !obstacleTo(context, key));
  const isShared = (key: EntryKey): boolean =>
    keys.some((other) => other.server === key.server && other !== key && other.labels[0] === key.labels[0]);
  const labelOf = (key: EntryKey): string => (isShared(key) ? key.name : (key.labels[0] ?? key.name));
  return [...groupBy(keys, (key) => JSON.stringify([key.server.name, labelOf(key)])).values()].flatMap((alike) => {
    const isOne = alike.every(({ value, server }) => value === alike[0]?.value && server.project === null);
    return (isOne ? alike.slice(0, 1) : alike).map((key) => {
      const { name, client, project } = key.server;
      const clients = isOne ? [...new Set(alike.map(({ server }) => server.client))] : [client];
      return { key: labelOf(key), server: isOne ? { name } : { name, client, project: project ?? undefined }, clients };
    });
  });
}

export interface KeyList {
  secrets: SecretUse[];
  inEntries?: EntryKeyUse[];
}

/** Every key that `secret set` can replace, by name. */
export function listKeys(context: Context): KeyList {
  const { secrets } = listSecrets(context);
  const inEntries = listEntryKeys(context, secrets);
  return { secrets, ...(inEntries.length > 0 && { inEntries }) };
}

/** For a name that is no secret's but a key in one server's own entry, asks whether that is meant. Gives the server. */
export async function askIfInEntry(context: Context, name: string): Promise<string | undefined> {
  const { secrets, inEntries = [] } = listKeys(context);
  const [server, other] = new Set(inEntries.flatMap((use) => (use.key === name ? use.server.name : [])));
  if (server === undefined || other !== undefined || secrets.some((secret) => secret.name === name)) return undefined;
  const question = `${JSON.stringify(server)} has ${name} in its client's own entry. Replace it there?`;
  return (await context.confirm(question)) === 'yes' ? server : undefined;
}
