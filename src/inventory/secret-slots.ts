// The places in a definition where a secret can stand, for following one key from its old value to its new.
import type { DefinitionFields } from '../core/definition.ts';
import { isObject, mapValues } from '../core/json.ts';
import { isDistinctive } from '../core/redaction/known-values.ts';
import { SECRET_REFERENCE } from '../core/references.ts';
import { withSecretsFilled } from './secrets.ts';

/** A copy of JSON data with `change` applied to each string. Its label is its key, or in a list the item before it. */
export function mapLabelled<T>(value: T, change: (text: string, label: string) => string, label = ''): T {
  if (typeof value === 'string') return change(value, label) as T;
  if (Array.isArray(value))
    return value.map((item, index) => mapLabelled(item, change, String(value[index - 1] ?? ''))) as T;
  if (!isObject(value)) return value;
  return mapValues(value, (item, key) => mapLabelled(item, change, key)) as T;
}

export interface SecretSlot {
  label: string;
  text: string;
}

/** The texts of a definition that refer to a secret. */
export function slotsWithSecrets({ command, args, env, url, headers }: DefinitionFields): SecretSlot[] {
  const slots: SecretSlot[] = [];
  mapLabelled({ command, args, env, url, headers }, (text, label) => {
    if (text.search(SECRET_REFERENCE) >= 0) slots.push({ label, text });
    return text;
  });
  return slots;
}

export type SecretSwap = <T>(data: T) => T;

/** Puts `value` wherever data has the present value of a secret. A short one counts only where `users` have it. */
export function secretSwap(
  name: string,
  value: string,
  stored: Readonly<Record<string, string>>,
  users: readonly DefinitionFields[],
): SecretSwap {
  const old = stored[name] ?? '';
  const texts = users.flatMap(slotsWithSecrets).map(({ label, text }) => ({
    label,
    before: withSecretsFilled(text, stored),
    after: withSecretsFilled(text, { ...stored, [name]: value }),
  }));
  return (data) =>
    mapLabelled(data, (text, label) => {
      if (isDistinctive(old)) return text.replaceAll(old, () => value);
      return texts.find((one) => one.before === text && (one.label === label || text !== old))?.after ?? text;
    });
}
