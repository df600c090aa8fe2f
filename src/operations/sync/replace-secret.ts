import { keychainFile, readKeychainIndex } from '../../config/keychain.ts';
import { ownCommand } from '../../config/own-command.ts';
import { readPlainSecrets, readSecrets, secretsFile } from '../../config/secrets.ts';
import { secretSwap } from '../../inventory/secret-slots.ts';
import { presentValue, putSecret, readSecretValues } from '../../inventory/secret-store.ts';
import { usersOfSecret } from '../../inventory/secret-users.ts';
import { storeSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { holdersOf, swapJobs } from '../../sync/edit/secret-copies.ts';
import { readLedger } from '../../sync/engine/ledger.ts';
import { notice, type Plan, type PlannedFile } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { apply } from './apply.ts';
import { eraseOldValue } from './forget-secrets.ts';
import { prepare } from './request.ts';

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

/** Gives the new value to the clients' entries of these servers that hold the old one, and names any other that does. */
async function updateClients(
  context: Context,
  name: string,
  value: string,
  before: Record<string, string>,
): Promise<SecretChange> {
  const { servers } = usersOfSecret(context.stateDir, name);
  const swap = secretSwap(name, value, before, [...servers.values()]);
  const { reading, redactor, execute } = prepare(context, { write: true, project: context.caller.project });
  redactor.learn([before[name] ?? value, value]);
  const holders = holdersOf(context, reading, swap);
  const ours = holders.filter((server) => servers.has(server.name));
  const unsupervised = [...servers].flatMap(([server, { supervise }]) => (supervise === false ? server : []));
  const plans = [
    await execute('edit', (ledger) => swapJobs(context, reading, ours, { swap, ledger })),
    ...(await reapplyToApis(context, unsupervised)),
  ];
  const strangers = holders
    .filter((server) => !ours.includes(server))
    .map((server) =>
      notice('note', `Its own entry holds the old value. \`${ownCommand('edit')}\` changes that.`, server),
    );
  const notices = plans.flatMap((plan) => plan.notices).filter(({ kind }) => kind !== 'unchanged');
  return { files: plans.flatMap((plan) => plan.files), notices: [...notices, ...strangers] };
}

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
    const before = readSecretValues(context);
    const left = await putSecret(context, name, value, inKeychain);
    const notices = left ? [notice('note', left)] : [];
    if (old === undefined) return { files: [], notices };
    const change = old === value ? { files: [], notices: [] } : await updateClients(context, name, value, before);
    // A value that moves to the keychain must leave our files too.
    const holder =
      old !== value || inKeychain ? eraseOldValue(stateDir, name, before, inKeychain ? undefined : value) : undefined;
    if (holder) notices.push(notice('note', `${holder} holds the same old value, so that stays in the backups too.`));
    return { files: change.files, notices: [...notices, ...change.notices] };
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
