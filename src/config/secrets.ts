import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { readJsonObject } from '../system/json-file.ts';

export const SECRETS_VERSION = 1;

export function secretsFile(stateDir: string): string {
  return join(stateDir, 'secrets.json');
}

/** The values behind `${secret:NAME}`. The file is `{version, secrets: {NAME: value}}`; a bare map of names works too. */
export function readSecrets(stateDir: string): Record<string, string> {
  const file = secretsFile(stateDir);
  const { version, secrets, ...typedByHand } = readJsonObject(file);
  if (typeof version === 'number' && version > SECRETS_VERSION) {
    throw new UserError(`${file} has format ${version}, from a newer mcp-manager. Upgrade to read it.`);
  }
  const entries = Object.entries({ ...typedByHand, ...(isObject(secrets) ? secrets : {}) });
  const [wrong] = entries.find(([, value]) => typeof value !== 'string') ?? [];
  if (wrong !== undefined) throw new UserError(`${file}: the value of ${wrong} must be a string in quotes.`);
  return Object.fromEntries(entries) as Record<string, string>;
}

/** What is wrong with secrets.json, if anything. */
export function secretsProblems(stateDir: string): FileProblem[] {
  try {
    readSecrets(stateDir);
    return [];
  } catch (error) {
    return [{ file: secretsFile(stateDir), message: messageOf(error) }];
  }
}
