import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../core/machine.ts';
import { Redactor, type SecretSources, type StoredSecrets } from '../core/redact.ts';
import { readSecrets, secretsFile } from './secrets.ts';
import { readToken, TOKEN_FILES } from './token.ts';

/** Reporting a broken file is left to those who need its content. A redactor must work while they do. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function stampOf(file: string): string {
  const stats = attempt(() => statSync(file, { throwIfNoEntry: false, bigint: true }));
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
}

function readStored(home: string): StoredSecrets {
  return {
    values: [
      ...(['gateway', 'dashboard'] as const).map((kind) => attempt(() => readToken(home, kind)) ?? ''),
      ...Object.values(attempt(() => readSecrets(home)) ?? {}),
    ],
  };
}

/**
 * The one way to build a redactor. It knows secrets.json, our tokens, the environment and these
 * definitions. It reads nothing until it first masks something, and reads our files again whenever they have changed.
 */
export function redactorFor(
  { home, env }: Pick<Machine, 'home' | 'env'>,
  definitions: readonly SecretSources[] = [],
): Redactor {
  let lastStamp: string | undefined;
  const changed = (): StoredSecrets | undefined => {
    const stamp = [secretsFile(home), ...Object.values(TOKEN_FILES).map((name) => join(home, name))]
      .map(stampOf)
      .join();
    if (stamp === lastStamp) return undefined;
    lastStamp = stamp;
    return readStored(home);
  };
  const redactor = new Redactor([], { env, changed });
  for (const definition of definitions) redactor.learnFrom(definition);
  return redactor;
}
