// Writing the values behind `${secret:X}`: to secrets.json, or to the system's keychain.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import {
  fetchedValues,
  glanceAtKeychain,
  KEYCHAIN_VERSION,
  type KeychainHost,
  type KeychainIndex,
  keychainFile,
  keychainValue,
  placeholderOf,
  readKeychainIndex,
  UNLOCK_WAIT_MS,
} from '../config/keychain.ts';
import { locateSecret, readPlainSecrets, secretsFile } from '../config/secrets.ts';
import { UserError } from '../core/errors.ts';
import { mapValues, stringAt } from '../core/json.ts';
import { MASK } from '../core/redaction/harmless.ts';
import { askKeychain } from '../system/keychain/ask.ts';
import type { KeychainRequest } from '../system/keychain/protocol.ts';
import { withOwnLock } from '../system/locks.ts';
import { checkWritable } from '../system/replace.ts';
import { writeVersioned } from '../system/versioned-file.ts';
import { storeSecrets, withSecretsFilled } from './secrets.ts';

/** Every secret, with the keychain's values where it gives them readily, and else their placeholders. */
export function readSecretValues(host: KeychainHost): Record<string, string> {
  glanceAtKeychain(host);
  const { accounts } = readKeychainIndex(host.stateDir);
  const kept = mapValues(accounts, (account) => fetchedValues.get(account) ?? placeholderOf(account));
  return { ...kept, ...readPlainSecrets(host.stateDir) };
}

/** Undefined where there is no such secret. Throws where the keychain holds it and does not give it. */
export function secretValue(host: KeychainHost, name: string): string | undefined {
  const { plain, account } = locateSecret(host.stateDir, name);
  return account === undefined ? plain : keychainValue(host, name, account);
}

/** A record of a client's entry, with the values that were left out of it for the keychain. A deleted one is masked. */
export const withValuesBack = <T>(host: KeychainHost, data: T, names: readonly string[] = []): T =>
  names.length === 0
    ? data
    : withSecretsFilled(data, Object.fromEntries(names.map((name) => [name, secretValue(host, name) ?? MASK])));

function writeIndex(stateDir: string, { accounts, bus }: KeychainIndex): void {
  if (Object.keys(accounts).length === 0) rmSync(keychainFile(stateDir), { force: true });
  else writeVersioned(keychainFile(stateDir), KEYCHAIN_VERSION, { accounts, bus });
}

async function ask(
  { stateDir, env }: KeychainHost,
  request: Omit<KeychainRequest, 'waitMs'>,
  undone: string,
): Promise<{ values: Record<string, string>; bus?: string }> {
  const reply = await askKeychain({ ...request, waitMs: UNLOCK_WAIT_MS, bus: readKeychainIndex(stateDir).bus }, env);
  if ('fault' in reply) throw new UserError(`${undone} ${reply.fault} ${reply.fix}`);
  for (const [account, value] of Object.entries(reply.values)) fetchedValues.set(account, value);
  return reply;
}

/** A secret's value before it is changed or deleted. Throws where the keychain holds it and cannot be used. */
export async function presentValue(host: KeychainHost, name: string): Promise<string | undefined> {
  const { plain, account } = locateSecret(host.stateDir, name);
  if (account === undefined) return plain;
  return stringAt((await ask(host, { read: [account] }, `${name} was not changed.`)).values, account);
}

/** Deletes an item that nothing names any more. Resolves to a sentence where it has to stay. */
async function removeItem(host: KeychainHost, account: string, bus: string | undefined): Promise<string | undefined> {
  const reply = await askKeychain({ remove: [account], waitMs: UNLOCK_WAIT_MS, bus }, host.env);
  if ('values' in reply) return undefined;
  return `The old value is still in the keychain, as "${account}" of mcp-manager. ${reply.fault} Delete it there.`;
}

/**
 * Stores one value, or deletes it where there is none, and takes the secret out of the other store. The new value is
 * in place before the old one goes. Resolves to a sentence where the keychain has kept the old one.
 */
export function putSecret(
  host: KeychainHost,
  name: string,
  value: string | undefined,
  inKeychain = false,
): Promise<string | undefined> {
  const { stateDir } = host;
  return withOwnLock(stateDir, async () => {
    const index = readKeychainIndex(stateDir);
    const old = stringAt(index.accounts, name);
    const others = Object.fromEntries(Object.entries(index.accounts).filter(([other]) => other !== name));
    const isPlain = Object.hasOwn(readPlainSecrets(stateDir), name);
    if (isPlain) checkWritable(secretsFile(stateDir));
    if (inKeychain && value !== undefined) {
      const account = `${name}.${randomBytes(6).toString('hex')}`;
      const undone = `${name} was not stored.`;
      const { values, bus } = await ask(host, { write: { account, value }, read: [account] }, undone);
      if (values[account] !== value) {
        await removeItem(host, account, bus);
        throw new UserError(`${undone} The keychain does not give back what it was given.`);
      }
      writeIndex(stateDir, { accounts: { ...others, [name]: account }, bus });
      if (isPlain) await storeSecrets(stateDir, { [name]: undefined });
    } else {
      if (isPlain || value !== undefined) await storeSecrets(stateDir, { [name]: value });
      if (old !== undefined) writeIndex(stateDir, { ...index, accounts: others });
    }
    return old && removeItem(host, old, readKeychainIndex(stateDir).bus ?? index.bus);
  });
}
