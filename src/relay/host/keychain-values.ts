import {
  KEYCHAIN_PLACEHOLDER,
  type KeychainHost,
  placeholderOf,
  readKeychainIndex,
  UNLOCK_WAIT_MS,
  valueIn,
} from '../../config/keychain.ts';
import { mapStrings } from '../../core/json.ts';
import type { LaunchError } from '../../core/launch-error.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import { askKeychain } from '../../system/keychain/ask.ts';

/** A relay's launch holds placeholders up to the moment that its server starts. This fetches their values. */
export async function withKeychainValues(
  launch: Launch,
  host: KeychainHost,
  redactor: Redactor,
  /** The caller's own class, since each bundle has one. */
  Refusal: typeof LaunchError,
): Promise<Launch> {
  const whole = JSON.stringify(launch);
  if (whole.search(KEYCHAIN_PLACEHOLDER) < 0) return launch;
  const { accounts, bus } = readKeychainIndex(host.stateDir);
  const needed = Object.entries(accounts).filter(([, account]) => whole.includes(placeholderOf(account)));
  if (needed.length === 0) return launch;
  const read = needed.map(([, account]) => account);
  const reply = await askKeychain({ read, bus, waitMs: UNLOCK_WAIT_MS }, host.env);
  const values = needed.map(
    ([name, account]) => [placeholderOf(account), valueIn(reply, name, account, Refusal)] as const,
  );
  const filled = mapStrings(launch, (text) =>
    values.reduce((done, [placeholder, value]) => done.replaceAll(placeholder, () => value), text),
  );
  redactor.learn(values.map(([, value]) => value));
  // A short value is known only by the label beside it.
  redactor.learnFrom(filled);
  return filled;
}
