// The keys of one server, by the names that its user knows them by.
import type { DefinitionFields } from '../core/definition.ts';
import { UsageError, UserError } from '../core/errors.ts';
import { type SecretSlot, slotsWithSecrets, valueFor } from './secret-slots.ts';
import { referencedSecrets, secretNameOf } from './secrets.ts';

export interface ServerKey {
  /** The name in its `${secret:NAME}`. */
  name: string;
  /** What it may be called, the most telling first: its variable or header, its option, and that name. */
  labels: string[];
  slots: SecretSlot[];
}

/** The keys that a definition refers to. */
export function keysOf(server: string, definition: DefinitionFields): ServerKey[] {
  const fields = Object.keys({ ...definition.env, ...definition.headers });
  const prefix = secretNameOf(server, '');
  return [...new Set(referencedSecrets(slotsWithSecrets(definition)))].map((name) => {
    const slots = slotsOf(name, [definition]);
    const named = slots.flatMap(({ label, text }) => {
      const own = /^-*([\w-]+)=\$\{secret:/.exec(text)?.[1] ?? /^--([\w-]+)$/.exec(label)?.[1];
      return fields.includes(label) ? label : (own ?? []);
    });
    const short = name.startsWith(prefix) ? [name.slice(prefix.length)] : [];
    return { name, labels: [...new Set([...named, name, ...short])], slots };
  });
}

/** The places in these definitions that refer to one secret. */
export const slotsOf = (name: string, definitions: readonly DefinitionFields[]): SecretSlot[] =>
  definitions.flatMap(slotsWithSecrets).filter(({ text }) => referencedSecrets(text).includes(name));

/** Those that a name means. Headers have no case, and a secret's own name goes before a label. */
export function keysNamed<T extends ServerKey>(keys: readonly T[], wanted: string): T[] {
  const exact = keys.filter(({ name }) => name === wanted);
  const isIt = (label: string): boolean => label.toLowerCase() === wanted.toLowerCase();
  return exact.length > 0 ? exact : keys.filter(({ labels }) => labels.some(isIt));
}

/** Throws where the name means several keys of one entry. */
export function keyNamed<T extends ServerKey>(keys: readonly T[], wanted: string): T | undefined {
  const found = keysNamed(keys, wanted);
  if (found.length <= 1) return found[0];
  throw new UserError(`${wanted} holds several keys. Name one: ${found.map(({ name }) => name).join(', ')}.`);
}

export function unknownKey(server: string, keys: readonly ServerKey[], wanted: string): UserError {
  const known = [...new Set(keys.map(({ labels }) => labels[0]))].join(', ');
  return new UserError(`"${server}" has no key ${wanted}. ${known ? `It has: ${known}.` : 'Its entry holds none.'}`);
}

/** The key alone, also where it was given with what surrounds it in the entry, such as `Bearer` or a database's URL. */
export function bareKey(slots: readonly SecretSlot[], given: string): string {
  const parts = slots.filter(({ text }) => !/^\$\{[^}]*\}$/.test(text));
  const found = parts.length === slots.length ? parts.map((slot) => valueFor(slot, given)).find(Boolean) : undefined;
  if (found) return found.value;
  const isItsAddress = ({ text }: SecretSlot): boolean => {
    const [start, login] = /^[\w+.:-]+:\/\/(?:([^/@]*\$\{secret:[^/@]*)@|[^/?#]*)/.exec(text) ?? [];
    return start !== undefined && (login === undefined ? given.startsWith(start) : given.includes('://'));
  };
  if (parts.some(isItsAddress))
    throw new UsageError(
      'The key is only a part of an address, and this is another address. Give the key alone, or change the address with `edit`.',
    );
  return given;
}
