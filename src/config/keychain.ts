import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { LaunchError } from '../core/launch-error.ts';
import type { Machine } from '../core/machine.ts';
import { mapOf, optional, stored, text } from '../core/schema.ts';
import { askKeychainSync } from '../system/keychain/ask.ts';
import type { KeychainReply } from '../system/keychain/protocol.ts';
import { readVersioned } from '../system/versioned-file.ts';

export const KEYCHAIN_VERSION = 1;
/** Time to type a password at the store's own prompt. */
export const UNLOCK_WAIT_MS = 20_000;
/** For those who can do without the values. */
const GLANCE_MS = 3000;

export type KeychainHost = Pick<Machine, 'stateDir' | 'env'>;

export interface KeychainIndex {
  /** The account of each secret's item. A new value gets a new one, so a change shows without a look in the store. */
  accounts: Record<string, string>;
  bus?: string;
}

/** It is a file of its own, as older relays refuse a secrets.json that holds anything but values. */
export const keychainFile = (stateDir: string): string => join(stateDir, 'keychain.json');

export function readKeychainIndex(stateDir: string): KeychainIndex {
  const schema = stored<KeychainIndex>({ accounts: mapOf(text), bus: optional(text) });
  return readVersioned(keychainFile(stateDir), KEYCHAIN_VERSION, schema) ?? { accounts: {} };
}

/** What stands for a value that has not been fetched from the keychain. */
export const placeholderOf = (account: string): string => `\${keychain:${account}}`;

export const KEYCHAIN_PLACEHOLDER = /\$\{keychain:[^}]+\}/g;

/** The values that this process has fetched, by account. */
export const fetchedValues = new Map<string, string>();
const glancedAt = new Set<string>();

/** Throws where the reply lacks the value. */
export function valueIn(reply: KeychainReply, name: string, account: string, Refusal = LaunchError): string {
  const value = 'values' in reply ? reply.values[account] : undefined;
  if (value !== undefined) return value;
  const { fault, fix } = 'fault' in reply ? reply : { fault: 'Its item is gone.', fix: 'Set the secret again.' };
  throw new Refusal(`The secret ${name} cannot be read from the keychain. ${fault}`, { cause: 'missing-env', fix });
}

function fetchValues({ stateDir, env }: KeychainHost, read: string[], waitMs: number): KeychainReply {
  const reply = askKeychainSync({ read, waitMs, bus: readKeychainIndex(stateDir).bus }, env);
  if ('values' in reply) for (const [account, value] of Object.entries(reply.values)) fetchedValues.set(account, value);
  return reply;
}

/** It blocks, so a relay does not call it. Throws where the store does not give the value. */
export const keychainValue = (host: KeychainHost, name: string, account: string): string =>
  fetchedValues.get(account) ?? valueIn(fetchValues(host, [account], UNLOCK_WAIT_MS), name, account);

/** Fetches what the store gives readily. Each item is tried once, since a locked store prompts each time. */
export function glanceAtKeychain(host: KeychainHost): void {
  const accounts = Object.values(attempt(() => readKeychainIndex(host.stateDir).accounts) ?? {});
  const fresh = accounts.filter((account) => !glancedAt.has(account) && !fetchedValues.has(account));
  for (const account of fresh) glancedAt.add(account);
  if (fresh.length > 0) fetchValues(host, fresh, GLANCE_MS);
}
