import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import { readJsonObject } from '../system/json-file.ts';

export const SECRETS_VERSION = 1;

export function secretsFile(stateDir: string): string {
  return join(stateDir, 'secrets.json');
}

/** Version 0.1 also took pairs at the top of the file. They move under `secrets`, and the next write stores them there. */
function migrated({ version, secrets, ...pairs }: JsonObject): { version: unknown; secrets: JsonObject } {
  return { version, secrets: { ...pairs, ...(isObject(secrets) && secrets) } };
}

/** The values behind `${secret:NAME}`. The file is `{version, secrets: {NAME: value}}`. */
export function readSecrets(stateDir: string): Record<string, string> {
  const file = secretsFile(stateDir);
  const { version, secrets } = migrated(readJsonObject(file));
  if (typeof version === 'number' && version > SECRETS_VERSION) {
    throw new UserError(`${file} has format ${version}, from a newer mcp-manager. Upgrade to read it.`);
  }
  const [wrong] = Object.entries(secrets).find(([, value]) => typeof value !== 'string') ?? [];
  if (wrong !== undefined) throw new UserError(`${file}: the value of ${wrong} must be a string in quotes.`);
  return secrets as Record<string, string>;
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
