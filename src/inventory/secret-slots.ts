// The places in a definition where a secret can stand, for following one key from its old value to its new.
import type { DefinitionFields } from '../core/definition.ts';
import { mapStrings } from '../core/json.ts';
import { secretsIn } from '../core/redaction/entries.ts';
import { isDistinctive } from '../core/redaction/known-values.ts';
import { REFERENCE, SECRET_REFERENCE } from '../core/references.ts';
import { withSecretsFilled } from './secrets.ts';

export interface SecretSlot {
  label: string;
  text: string;
}

/** The texts of a definition that refer to a secret. */
export function slotsWithSecrets({ command, args, env, url, headers }: DefinitionFields): SecretSlot[] {
  const slots: SecretSlot[] = [];
  mapStrings({ command, args, env, url, headers }, (text, label) => {
    if (text.search(SECRET_REFERENCE) >= 0) slots.push({ label, text });
    return text;
  });
  return slots;
}

/** The value that `text` has where the slot has its one secret. */
export function valueFor({ text: template }: SecretSlot, text: string): { name: string; value: string } | undefined {
  const [, start = '', name, end = ''] = /^([^$]*)\$\{secret:([^}:]+)\}([^$]*)$/.exec(template) ?? [];
  const fits = text.length > start.length + end.length && text.startsWith(start) && text.endsWith(end);
  if (name === undefined || !fits || text.search(REFERENCE) >= 0) return undefined;
  return { name, value: text.slice(start.length, text.length - end.length) };
}

/** A key that is being replaced, whether it is a stored secret or stands in a client's entry. */
export interface OldKey {
  name: string;
  /** The values so far, with this key's under its name. */
  values: Readonly<Record<string, string>>;
  /** By server, the definitions that refer to it by that name. */
  users: readonly (readonly [string, DefinitionFields])[];
}

/** Any other value, such as a word or a path that was pasted by mistake, may mean something else in another place. */
export const looksLikeKey = (value: string): boolean => isDistinctive(value) && secretsIn({ args: [value] }).length > 0;

export type SecretSwap = <T>(data: T) => T;

/** Puts `value` wherever data has the old key. One that does not look like a key counts only where its users have it. */
export function secretSwap({ name, values, users }: OldKey, value: string): SecretSwap {
  const old = values[name] ?? '';
  if (looksLikeKey(old)) {
    // The old value may be a part of the new, as after a paste that was cut short.
    const swapIn = (text: string): string[] => (value.includes(old) ? text.split(value) : [text]);
    const swap = (text: string): string =>
      swapIn(text)
        .map((part) => part.replaceAll(old, () => value))
        .join(value);
    return (data) => mapStrings(data, swap);
  }
  const texts = users
    .flatMap(([, definition]) => slotsWithSecrets(definition))
    .map(({ label, text }) => ({
      label,
      before: withSecretsFilled(text, values),
      after: withSecretsFilled(text, { ...values, [name]: value }),
    }));
  const swap = (text: string, label: string): string =>
    texts.find((one) => one.before === text && (one.label === label || text !== old))?.after ?? text;
  return (data) => mapStrings(data, swap);
}
