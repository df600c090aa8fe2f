import { keychainFile, readKeychainIndex } from '../../config/keychain.ts';
import { readPlainSecrets, readSecrets, secretsFile } from '../../config/secrets.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Way } from '../../core/ways.ts';
import { type OldKey, secretSwap } from '../../inventory/secret-slots.ts';
import { presentValue, putSecret, readSecretValues } from '../../inventory/secret-store.ts';
import { usersOfSecret } from '../../inventory/secret-users.ts';
import { referencedSecrets, storeSecrets } from '../../inventory/secrets.ts';
import { readTrash, trashedEntry } from '../../inventory/trash.ts';
import type { Context } from '../../servers/context.ts';
import { holdersOf, keysIn, swapJobs } from '../../sync/edit/secret-copies.ts';
import { readLedger } from '../../sync/engine/ledger.ts';
import { notice, type Plan, type PlannedFile } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { apply } from './apply.ts';
import { definitionsIn } from './forget-secrets.ts';
import { prepare } from './request.ts';
import { retireKey, STAND_IN, type Successor } from './retire-key.ts';

/** The clients' files that got a new value, and what there is to say. */
export type SecretChange = Pick<Plan, 'files' | 'notices'>;

export function isInKeychain(stateDir: string, name: string): boolean {
  return Object.hasOwn(readKeychainIndex(stateDir).accounts, name) && !Object.hasOwn(readPlainSecrets(stateDir), name);
}

/** A client with an API has no file to edit, so `apply` gives it the servers again that it got without a relay. */
async function reapplyToApis(context: Context, unsupervised: readonly string[]): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const { name, address } of readLedger(context.stateDir).ledger.claims) {
    if (address.kind !== 'api' || address.client === null || !unsupervised.includes(name)) continue;
    plans.push(await apply(context, { names: [name], clients: [address.client], withSecrets: true, write: true }));
  }
  return plans;
}

/**
 * Gives the new value to the entries of the key's users that hold the old one, as far as `isMeant`, and to our records.
 * Names any other entry that holds it.
 */
export async function replaceCopies(
  context: Context,
  key: OldKey,
  { value, inKeychain }: Omit<Successor, 'keptBy'>,
  isMeant: (server: ConfiguredServer) => boolean = () => true,
): Promise<SecretChange> {
  const old = key.values[key.name] ?? '';
  const swap = secretSwap(key, value);
  const { reading, redactor, execute } = prepare(context, { write: true, project: context.caller.project });
  redactor.learn([old, value]);
  const holders = holdersOf(context, reading, old === value ? secretSwap(key, STAND_IN) : swap);
  const isOurs = (server: ConfiguredServer): boolean =>
    key.users.some(([user]) => user === server.name) && isMeant(server);
  const ours = old === value ? [] : holders.filter(isOurs);
  const { files, notices } = await execute('edit', (ledger) => swapJobs(context, reading, ours, { swap, ledger }));
  const keptBy = holders.filter((server) => !wasRewritten(files, server));
  const strangers = keptBy
    .filter((server) => old !== value && !isOurs(server))
    .map((server) => {
      const [label = 'NAME'] = keysIn(context, server).find((own) => own.value === old)?.labels ?? [];
      return notice('note', 'It still has the old value.', server, wayToReplace(label, server));
    });
  const holder = retireKey(context, key, { value, inKeychain, keptBy });
  const kept = holder ? [notice('note', `${holder} has the old value too, so that stays in the backups.`)] : [];
  return { files, notices: [...notices.filter(({ kind }) => kind !== 'unchanged'), ...strangers, ...kept] };
}

export const wasRewritten = (files: Plan['files'], { name, file, section }: ConfiguredServer): boolean =>
  files.some(
    (one) => one.file === file && one.entries.some((entry) => entry.name === name && entry.project === section),
  );

/** How to replace a key in this very entry. */
export const wayToReplace = (variable: string, { name, client, project }: ConfiguredServer): Way => ({
  kind: 'replace-key',
  variable,
  name,
  client,
  project,
});

/**
 * Gives a secret a value, and leaves its old one in nothing that we wrote. It restarts nothing. Without `keychain`, the
 * secret stays in the store that it is in.
 */
export function replaceSecret(
  context: Context,
  name: string,
  value: string,
  keychain?: boolean,
): Promise<SecretChange> {
  const { stateDir } = context;
  return withOwnLock(stateDir, async () => {
    const inKeychain = keychain ?? isInKeychain(stateDir, name);
    // Leaving the keychain must work where there no longer is one.
    const old = await presentValue(context, name).catch((error: unknown) => {
      if (inKeychain) throw error;
      return undefined;
    });
    const values = readSecretValues(context);
    const left = await putSecret(context, name, value, inKeychain);
    const notices = left ? [notice('note', left)] : [];
    // A value that moves to the keychain must leave our files too.
    if (old === undefined || (old === value && !inKeychain)) return { files: [], notices };
    const { servers } = usersOfSecret(stateDir, name);
    const removed = readTrash(stateDir).flatMap((item) =>
      definitionsIn([trashedEntry(item)]).map((entry) => [item.name, entry] as const),
    );
    const users = [...servers, ...removed.filter(([, entry]) => referencedSecrets(entry).includes(name))];
    const unsupervised = [...servers].flatMap(([server, { supervise }]) => (supervise === false ? server : []));
    const plans = [
      // First, as it records the old value in the history.
      ...(old === value ? [] : await reapplyToApis(context, unsupervised)),
      await replaceCopies(context, { name, values, users }, { value, inKeychain }),
    ];
    const said = plans.flatMap((plan) => plan.notices).filter(({ kind }) => kind !== 'unchanged');
    return { files: plans.flatMap((plan) => plan.files), notices: [...notices, ...said] };
  });
}

/** The names among these that have a value already. */
export function replacedAmong(stateDir: string, secrets: Readonly<Record<string, string>>): string[] {
  const stored = readSecrets(stateDir);
  return Object.keys(secrets).filter((name) => Object.hasOwn(stored, name));
}

/** For a result, before the secrets are stored. */
export function storedNames(
  stateDir: string,
  secrets: Readonly<Record<string, string>>,
): { movedSecrets: string[]; replacedSecrets?: string[] } {
  const replacedSecrets = replacedAmong(stateDir, secrets);
  const movedSecrets = Object.keys(secrets).filter((name) => !replacedSecrets.includes(name));
  return { movedSecrets, ...(replacedSecrets.length > 0 && { replacedSecrets }) };
}

/** How a plan shows the stored secrets that a server's new keys replace. */
export function replacementFiles(
  stateDir: string,
  server: string,
  secrets: Readonly<Record<string, string>>,
): PlannedFile[] {
  return replacedAmong(stateDir, secrets).map((name) => {
    const file = (isInKeychain(stateDir, name) ? keychainFile : secretsFile)(stateDir);
    const diff = `--- ${file}\n+++ ${file}\n-${name}: its old value, which no undo brings back\n+${name}: the new value`;
    return {
      file,
      client: null,
      entries: [{ name: server, project: null, verb: 'update' }],
      diff,
      backup: null,
      secret: name,
    };
  });
}

/** Stores the secrets that were taken out of an entry. One that has a value already is replaced as `secret set` does. */
export async function saveSecrets(context: Context, secrets: Readonly<Record<string, string>>): Promise<SecretChange> {
  const replaced = replacedAmong(context.stateDir, secrets);
  const changes: SecretChange[] = [];
  for (const name of replaced) changes.push(await replaceSecret(context, name, secrets[name] ?? ''));
  const added = Object.entries(secrets).filter(([name]) => !replaced.includes(name));
  await storeSecrets(context.stateDir, Object.fromEntries(added));
  return { files: changes.flatMap(({ files }) => files), notices: changes.flatMap(({ notices }) => notices) };
}
