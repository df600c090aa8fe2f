import { resolve } from 'node:path';
import type { ServerDefinition } from '../core/definition.ts';
import { IN_THE_ENTRY } from '../core/diagnosis.ts';
import { variableIn, withVariables } from '../core/environment.ts';
import { UserError } from '../core/errors.ts';
import { mapValues } from '../core/json.ts';
import { LaunchError } from '../core/launch-error.ts';
import type { Machine } from '../core/machine.ts';
import { REFERENCE } from '../core/references.ts';
import type { Launch } from '../core/servers.ts';
import { keychainValue, placeholderOf } from './keychain.ts';
import { locateSecret, secretsFile } from './secrets.ts';

interface Surroundings extends Pick<Machine, 'stateDir' | 'cwd' | 'env'> {
  /**
   * Told of each value of secrets.json that is filled in, whatever the name that it goes under. Whoever gives it takes
   * charge of the secrets, and gets placeholders for those in the keychain, to fetch when it needs them.
   */
  onSecret?(secret: string): void;
}

export class UnsetReference extends LaunchError {}

function unset(kind: string, name: string, stateDir: string): UnsetReference {
  const [message, fix] =
    kind === 'env'
      ? [`The environment variable ${name} is not set.`, `Set ${name} ${IN_THE_ENTRY}`]
      : [`The secret ${name} is not in ${secretsFile(stateDir)}.`, `Add ${name} to ${secretsFile(stateDir)}.`];
  return new UnsetReference(message, { cause: 'missing-env', fix });
}

function secretValue(name: string, surroundings: Surroundings): string | undefined {
  const { stateDir, onSecret } = surroundings;
  const { plain, account } = locateSecret(stateDir, name);
  if (plain !== undefined) onSecret?.(plain);
  if (account === undefined) return plain;
  return onSecret ? placeholderOf(account) : keychainValue(surroundings, name, account);
}

/** Fills in `${env:X}`, `${env:X:-default}` and `${secret:X}`. */
export function resolveReferences(text: string, surroundings: Surroundings): string {
  const { stateDir, env } = surroundings;
  return text.replace(REFERENCE, (_whole, kind: string, name: string, fallback: string | undefined) => {
    const value = kind === 'env' ? variableIn(env, name) : secretValue(name, surroundings);
    if (fallback !== undefined) return value || resolveReferences(fallback, surroundings);
    if (value !== undefined) return value;
    throw unset(kind, name, stateDir);
  });
}

/** What to start for one of our own definitions. Throws where a reference has no value. */
export function resolveLaunch(definition: ServerDefinition | undefined, surroundings: Surroundings): Launch {
  const fill = (text: string): string => resolveReferences(text, surroundings);
  const fillAll = (map: Record<string, string> = {}): Record<string, string> => mapValues(map, (value) => fill(value));

  if (!definition) throw new UserError('The entry has neither `command` nor `url`.');
  if (definition.transport !== 'stdio')
    return { transport: definition.transport, url: fill(definition.url), headers: fillAll(definition.headers) };
  return {
    transport: 'stdio',
    command: fill(definition.command),
    args: (definition.args ?? []).map(fill),
    env: withVariables(surroundings.env, fillAll(definition.env)),
    cwd: resolve(surroundings.cwd, fill(definition.cwd ?? '.')),
  };
}
