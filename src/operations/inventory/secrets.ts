import { readSecrets } from '../../config/secrets.ts';
import { readConfigState } from '../../config/state.ts';
import { UsageError } from '../../core/errors.ts';
import { MASK } from '../../core/redaction/redactor.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { referencedSecrets, storeSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { forgetSecrets } from './forget-secrets.ts';

export interface SecretUse {
  name: string;
  stored: boolean;
  /** The inventory's servers that name it. */
  usedBy: string[];
}

/** The names of the secrets that are stored or asked for. Never their values. */
export function listSecrets({ stateDir }: Context): { secrets: SecretUse[] } {
  const stored = readSecrets(stateDir);
  const uses = Object.entries(readConfigState(stateDir).config.servers ?? {}).map(([server, entry]) => ({
    server,
    names: referencedSecrets(entry),
  }));
  const allNames = new Set([...Object.keys(stored), ...uses.flatMap(({ names }) => names)]);
  const secrets = [...allNames].sort().map((name) => ({
    name,
    stored: Object.hasOwn(stored, name),
    usedBy: uses.filter(({ names }) => names.includes(name)).map(({ server }) => server),
  }));
  return { secrets };
}

export async function setSecret({ stateDir }: Context, name: string, value: string): Promise<{ name: string }> {
  if (!/^[\w.-]{1,200}$/.test(name)) throw new UsageError("A secret's name is made of letters, digits, _, . and -.");
  if (value === '' || value.includes(MASK)) throw new UsageError(`No value was given for ${name}, so it is unchanged.`);
  await storeSecrets(stateDir, { [name]: value });
  return { name };
}

export async function removeSecret({ stateDir }: Context, name: string): Promise<{ name: string }> {
  const stored = readSecrets(stateDir);
  if (!Object.hasOwn(stored, name)) throw unknownName('secret', name, Object.keys(stored));
  await forgetSecrets(stateDir, [name]);
  return { name };
}
