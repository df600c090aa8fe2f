import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import type { Machine } from '../core/machine.ts';
import { Marks } from '../core/redaction/names.ts';
import { Redactor, type SecretHolder, type StoredSecrets } from '../core/redaction/redactor.ts';
import { stampOf } from '../system/disk.ts';
import { readConfigText } from '../system/text-file.ts';
import { fetchedValues } from './keychain.ts';
import { readPlainSecrets, secretsFile } from './secrets.ts';
import { configFile } from './settings.ts';
import { readConfigState } from './state.ts';
import { readToken, TOKEN_FILES } from './token.ts';

/** A slip in secrets.json must not uncover what it holds, so then every string that is no key counts. */
function storedValues(stateDir: string): string[] {
  const secrets = attempt(() => readPlainSecrets(stateDir));
  if (secrets) return Object.values(secrets);
  const strings =
    attempt(() => readConfigText(secretsFile(stateDir)))?.matchAll(/"((?:[^"\\\n]|\\.)*)"?(\s*:)?/g) ?? [];
  return [...strings].flatMap(([, text = '', colon]) =>
    colon ? [] : (attempt(() => JSON.parse(`"${text}"`)) ?? text),
  );
}

/** Reporting a broken file is left to those who need its content. A redactor must work while they do. */
function readStored(stateDir: string): StoredSecrets {
  const { servers = {}, services = {}, httpClients = {}, redact } = readConfigState(stateDir).config;
  const values = [...storedValues(stateDir), ...fetchedValues.values()];
  const tokens = (['gateway', 'dashboard'] as const).flatMap((kind) => attempt(() => readToken(stateDir, kind)) ?? []);
  const definitions: SecretHolder[] = [
    ...Object.entries(servers).map(([name, entry]) => ({ ...entry, name })),
    ...Object.values(services).flatMap(({ start, stop, probe }) => [start, stop ?? {}, { url: probe.http }]),
    ...Object.values(httpClients).map(({ url, key }) => ({ url, headers: { authorization: key } })),
  ];
  return {
    values: [...values, ...tokens],
    definitions: definitions.map((definition) => ({ ...definition, own: true })),
    marks: new Marks(redact, new Set(values)),
  };
}

/** The last reading. A large inventory asks for it once an entry. */
let latest: { stamp: string; stored: StoredSecrets } | undefined;

/** The same object for as long as our files stay the same. */
function currentStored(stateDir: string): StoredSecrets {
  const tokens = Object.values(TOKEN_FILES).map((name) => join(stateDir, name));
  const stamp = [
    stateDir,
    fetchedValues.size,
    ...[secretsFile(stateDir), configFile(stateDir), ...tokens].map(stampOf),
  ].join();
  if (latest?.stamp !== stamp) latest = { stamp, stored: readStored(stateDir) };
  return latest.stored;
}

/** What the user has marked as secret or plain: by `redact` in the config, or by storing it. */
export const readMarks = (stateDir: string): Marks => currentStored(stateDir).marks;

/**
 * The one way to build a redactor. It knows secrets.json, our tokens, the config, the environment and these entries.
 * It reads nothing until it first masks something, and reads our files again whenever they have changed.
 * It knows the keychain's values that this process has fetched: a manager's all, and a relay's those of its server.
 * A launch holds inherited variables too, so it goes to `learnFrom` and not here.
 */
export function redactorFor(
  { stateDir, env, fetchSecrets }: Pick<Machine, 'stateDir' | 'env'> & { fetchSecrets?(): void },
  entries: readonly SecretHolder[] = [],
): Redactor {
  const stored = (): StoredSecrets => {
    fetchSecrets?.();
    return currentStored(stateDir);
  };
  const redactor = new Redactor([], { env, stored });
  for (const entry of entries) redactor.learnFrom({ ...entry, own: true });
  return redactor;
}
