// The secrets that imported entries refer to, and that this machine may lack.
import { readSecrets } from '../../config/secrets.ts';
import { stringAt } from '../../core/json.ts';
import { SECRET_REFERENCE } from '../../core/references.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { checkSecret, referencedSecrets } from '../../inventory/secrets.ts';
import { bareKey, slotsOf } from '../../inventory/server-keys.ts';
import type { Context } from '../../servers/context.ts';
import { type Notice, notice } from '../../sync/engine/plan.ts';

type Secrets = Readonly<Record<string, string>>;

/** By server, its entry and the services that it needs. */
export type SecretNeeds = ReadonlyMap<string, readonly [InventoryEntry, unknown]>;

const usersOf = (needs: SecretNeeds, secret: string): string[] =>
  [...needs].flatMap(([server, data]) => (referencedSecrets(data).includes(secret) ? server : []));

function lackedBy(stateDir: string, needs: SecretNeeds): string[] {
  const stored = readSecrets(stateDir);
  return [...new Set(referencedSecrets([...needs.values()]))].filter((name) => !Object.hasOwn(stored, name));
}

/** One with a default can do without a value. */
const isRequired = (needs: SecretNeeds, name: string): boolean =>
  [...JSON.stringify([...needs.values()]).matchAll(SECRET_REFERENCE)].some(
    ([whole, found]) => found === name && !whole.includes(':-'),
  );

export const missingSecrets = (stateDir: string, needs: SecretNeeds, given: Secrets = {}): string[] =>
  lackedBy(stateDir, needs).filter((name) => isRequired(needs, name) && !stringAt(given, name));

/** Values for the secrets that have none: those that were given, and the rest from the user, who may leave any out. */
export async function gatherSecrets(context: Context, needs: SecretNeeds, given: Secrets): Promise<Secrets> {
  const names = missingSecrets(context.stateDir, needs, given);
  const inputs = names.map((name) => ({
    name,
    secret: true,
    required: false,
    description: `for ${usersOf(needs, name).join(', ')}`,
  }));
  const about = [...new Set(names.flatMap((name) => usersOf(needs, name)))].join(', ');
  const typed = names.length > 0 ? await context.askValues?.({ about, names, inputs, isUntried: true }) : undefined;
  const entries = [...needs.values()].map(([entry]) => entry);
  const values = lackedBy(context.stateDir, needs).flatMap((name) => {
    const value = stringAt(given, name) || stringAt(typed, name);
    if (value) checkSecret(name, value);
    return value ? [[name, bareKey(slotsOf(name, entries), value)]] : [];
  });
  return Object.fromEntries(values);
}

/** The secrets that this machine has and a document's entry would get, which its author may not be meant to. */
export function storedSecretsFor(stateDir: string, data: unknown): string[] {
  const stored = readSecrets(stateDir);
  return [...new Set(referencedSecrets(data))].filter((name) => Object.hasOwn(stored, name));
}

/** Says which stored secrets new entries get, and where a value that was given does not replace one. */
export function storedSecretNotices(
  context: Context,
  entries: readonly [string, unknown][],
  needs: SecretNeeds,
  given: Secrets,
): Notice[] {
  const used = entries.flatMap(([name]) => {
    const secrets = storedSecretsFor(context.stateDir, needs.get(name));
    return secrets.length > 0 ? notice('note', `It gets your stored secret ${secrets.join(', ')}.`, { name }) : [];
  });
  const differs = (name: string): boolean =>
    Object.hasOwn(given, name) && given[name] !== readSecretValues(context)[name];
  const kept = storedSecretsFor(context.stateDir, [...needs.values()])
    .filter(differs)
    .map((name) => notice('note', `${name} keeps the value that it has here.`, {}, { kind: 'set-secret', name }));
  return [...used, ...kept];
}
