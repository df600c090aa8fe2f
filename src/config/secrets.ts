import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { isObject, type JsonObject, mapValues, stringAt } from '../core/json.ts';
import { readJsonObject } from '../system/json-file.ts';
import { keychainFile, placeholderOf, readKeychainIndex } from './keychain.ts';

export const SECRETS_VERSION = 1;

export function secretsFile(stateDir: string): string {
  return join(stateDir, 'secrets.json');
}

/** Version 0.1 also took pairs at the top of the file. They move under `secrets`, and the next write stores them there. */
function migrated({ version, secrets, ...pairs }: JsonObject): { version: unknown; secrets: JsonObject } {
  return { version, secrets: { ...pairs, ...(isObject(secrets) && secrets) } };
}

/** What secrets.json holds. The file is `{version, secrets: {NAME: value}}`. */
export function readPlainSecrets(stateDir: string): Record<string, string> {
  const file = secretsFile(stateDir);
  const { version, secrets } = migrated(readJsonObject(file));
  if (typeof version === 'number' && version > SECRETS_VERSION) {
    throw new UserError(`${file} has format ${version}, from a newer mcp-manager. Upgrade to read it.`);
  }
  const [wrong] = Object.entries(secrets).find(([, value]) => typeof value !== 'string') ?? [];
  if (wrong !== undefined) throw new UserError(`${file}: the value of ${wrong} must be a string in quotes.`);
  return secrets as Record<string, string>;
}

/** The values behind `${secret:NAME}`, with a placeholder for each that is in the keychain. */
export function readSecrets(stateDir: string): Record<string, string> {
  // An older release knows only secrets.json, so a value there is the later one.
  return { ...mapValues(readKeychainIndex(stateDir).accounts, placeholderOf), ...readPlainSecrets(stateDir) };
}

/** What is wrong with the files of secrets, if anything. */
export function secretsProblems(stateDir: string): FileProblem[] {
  const readers = [
    [secretsFile(stateDir), readPlainSecrets],
    [keychainFile(stateDir), readKeychainIndex],
  ] as const;
  return readers.flatMap(([file, read]) => {
    try {
      read(stateDir);
      return [];
    } catch (error) {
      return [{ file, message: messageOf(error) }];
    }
  });
}

/** A secret's value in secrets.json, which comes first, or else its account in the keychain. */
export function locateSecret(stateDir: string, name: string): { plain?: string; account?: string } {
  const plain = stringAt(readPlainSecrets(stateDir), name);
  return plain === undefined ? { account: stringAt(readKeychainIndex(stateDir).accounts, name) } : { plain };
}
