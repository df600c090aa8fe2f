import { readSecrets } from '../../config/secrets.ts';
import { readConfigState } from '../../config/state.ts';
import { stringAt } from '../../core/json.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { usersOfSecret } from '../../inventory/secret-users.ts';
import { checkSecret, referencedSecrets } from '../../inventory/secrets.ts';
import { bareKey, keysNamed, slotsOf } from '../../inventory/server-keys.ts';
import { installLauncher, isLauncherInstalled } from '../../launcher/launcher.ts';
import type { Context } from '../../servers/context.ts';
import { type LoadedServers, loadServers } from '../../servers/load.ts';
import { type EntryKey, keysIn } from '../../sync/edit/secret-copies.ts';
import { isProblem, type Notice, notice } from '../../sync/engine/plan.ts';
import { asServer, referencesIn } from '../../sync/entries/definitions.ts';
import type { CopyEffect } from '../supervision/restart-when-free.ts';
import { followSecrets } from '../sync/follow-secrets.ts';
import { forgetSecrets } from '../sync/forget-secrets.ts';
import { isInKeychain, replaceSecret, type SecretChange, wayToReplace } from '../sync/replace-secret.ts';

export interface SecretUse {
  name: string;
  stored: boolean;
  /** Its value is in the system's keychain. */
  keychain?: true;
  /** The inventory's servers that name it. */
  usedBy: string[];
  /** The host services that name it. */
  services?: string[];
}

/** The names of the secrets that are stored or asked for. Never their values. */
export function listSecrets({ stateDir }: Context): { secrets: SecretUse[] } {
  const stored = readSecrets(stateDir);
  const { config } = readConfigState(stateDir);
  const usesIn = (section: object = {}) =>
    Object.entries(section).map(([user, entry]) => ({ user, names: referencedSecrets(entry) }));
  const [ofServers, ofServices] = [usesIn(config.servers), usesIn(config.services)];
  const allNames = new Set([...Object.keys(stored), ...[...ofServers, ...ofServices].flatMap(({ names }) => names)]);
  const secrets = [...allNames].sort().map((name): SecretUse => {
    const [usedBy = [], services = []] = [ofServers, ofServices].map((uses) =>
      uses.filter(({ names }) => names.includes(name)).map(({ user }) => user),
    );
    return {
      name,
      stored: Object.hasOwn(stored, name),
      ...(isInKeychain(stateDir, name) && { keychain: true }),
      usedBy,
      ...(services.length > 0 && { services }),
    };
  });
  return { secrets };
}

export interface SecretOptions {
  /** Where to keep it. By default it stays where it is, and a new one goes to secrets.json. */
  keychain?: boolean;
}

export interface SecretResult extends SecretChange {
  name: string;
  /** Set where the key is in the own entries of this server, and is no stored secret. */
  server?: string;
  ok: boolean;
  /** It had a value before. */
  replaced: boolean;
  keychain: boolean;
  usedBy: string[];
  copies: CopyEffect[];
}

/** The keys in clients' own entries that go by this name. */
const entryKeysNamed = (context: Context, { servers }: LoadedServers, name: string): EntryKey[] =>
  servers.flatMap(({ configured }) => (configured ? keysNamed(keysIn(context, configured), name) : []));

/** A value that reaches no server must not pass for a rotation. These say what the user may have meant. */
function unusedNotices(context: Context, name: string, known: LoadedServers): Notice[] {
  const reference = `\${secret:${name}}`;
  const ofInventory = Object.entries(known.settings.servers).flatMap(([server, entry]) => {
    const definition = asServer(entry);
    const about = { name: server };
    if (definition && referencesIn(definition, 'env').some((variable) => variable.name === name))
      return notice(
        'note',
        `It reads \${env:${name}}, from its client's environment. Write ${reference} there.`,
        about,
      );
    const [own] = referencedSecrets(name === server ? entry : stringAt(entry.env, name));
    return own ? notice('note', `Its secret is named ${own}.`, about, { kind: 'set-secret', name: own }) : [];
  });
  const ofClients = entryKeysNamed(context, known, name).map(({ server }) =>
    notice('note', `Its own entry holds ${name}.`, server, wayToReplace(name, server)),
  );
  return [
    notice('note', `Nothing refers to ${reference}, so no server gets this value yet.`),
    ...ofInventory,
    ...ofClients,
  ];
}

export const isWellDone = (notices: readonly Notice[], copies: readonly CopyEffect[]): boolean =>
  !notices.some(isProblem) && copies.every(({ outcome }) => outcome !== 'failed');

/** Stores or rotates a secret. The copies that use it restart, in every window, as soon as they hold no call. */
export async function setSecret(
  context: Context,
  name: string,
  given: string,
  { keychain }: SecretOptions = {},
): Promise<SecretResult> {
  const { stateDir } = context;
  checkSecret(name, given);
  const replaced = Object.hasOwn(readSecrets(stateDir), name);
  // Asking the relays also has each read our files, so that all go on redacting the old value.
  const known = await loadServers(context);
  const { servers, services, httpClients } = usersOfSecret(stateDir, name);
  const value = bareKey(slotsOf(name, [...servers.values()]), given);
  const change = await replaceSecret(context, name, value, keychain);
  const inKeychain = isInKeychain(stateDir, name);
  // The copy of us that clients start may be from before the keychain.
  if (inKeychain && isLauncherInstalled(context)) await installLauncher(context);
  const copies = await followSecrets(context, known, [name], change);
  const isUsed = servers.size + services.length + httpClients.length > 0;
  const notices = known.redactor.data([
    ...change.notices,
    ...services.map((service) => notice('note', `The service ${service} gets it when it next starts.`)),
    ...(isUsed ? [] : unusedNotices(context, name, known)),
  ]);
  return {
    name,
    ok: isWellDone(notices, copies),
    replaced,
    keychain: inKeychain,
    usedBy: [...servers.keys()],
    files: change.files,
    notices,
    copies,
  };
}

export async function removeSecret(context: Context, name: string): Promise<{ name: string }> {
  const stored = readSecrets(context.stateDir);
  if (!Object.hasOwn(stored, name)) throw unknownName('secret', name, Object.keys(stored));
  await forgetSecrets(context, [name]);
  return { name };
}
