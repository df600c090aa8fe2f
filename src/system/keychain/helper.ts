// The only code that loads the keychain's addon. It is a process of its own, as a locked store may block for good,
// and as the addon takes its bus from the environment. Values travel on its stdin and stdout alone.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import type { AsyncEntry } from '@napi-rs/keyring';
import { attempt } from '../../core/attempt.ts';
import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { KeychainReply, KeychainRequest } from './protocol.ts';
import { findSessionBus } from './session-bus.ts';

const SERVICE = 'mcp-manager';

const hasSecretService = process.platform !== 'darwin' && process.platform !== 'win32';

const UNLOCK = hasSecretService
  ? 'Unlock it, in a desktop session that has a Secret Service such as GNOME Keyring or KWallet.'
  : 'Unlock it, and allow Node.js to use it.';

async function carryOut({ write, read = [], remove = [], bus: recorded }: KeychainRequest): Promise<KeychainReply> {
  const addon = attempt((): typeof import('@napi-rs/keyring') => createRequire(import.meta.url)('@napi-rs/keyring'));
  if (!addon) {
    const fix = 'Install mcp-manager again with its optional dependencies.';
    return { fault: 'The keychain needs the package @napi-rs/keyring, which does not load here.', fix };
  }
  const bus = hasSecretService ? await findSessionBus(recorded) : undefined;
  if (hasSecretService && !bus) return { fault: 'There is no keychain here: no D-Bus session was found.', fix: UNLOCK };
  if (bus) process.env.DBUS_SESSION_BUS_ADDRESS = bus;
  // Left to itself, the addon falls back to the kernel's keyring, which forgets at a reboot.
  const item = (account: string): AsyncEntry =>
    new addon.AsyncEntry(SERVICE, account, { linux: { store: 'secret-service' } });
  if (write) await item(write.account).setPassword(write.value);
  const values: Record<string, string> = {};
  for (const account of read) {
    const value = await item(account).getPassword();
    if (typeof value === 'string') values[account] = value;
  }
  for (const account of remove) await item(account).deleteCredential();
  return { values, bus };
}

function reply(answer: KeychainReply): void {
  attempt(() => writeFileSync(1, JSON.stringify(answer)));
  // An orderly exit would wait for a thread that the store still blocks.
  process.kill(process.pid, 'SIGKILL');
}

void json(process.stdin).then((given) => {
  const request = given as KeychainRequest;
  const silence = `The keychain did not answer within ${request.waitMs / 1000} s, and may be waiting for its password.`;
  setTimeout(() => reply({ fault: silence, fix: UNLOCK }), request.waitMs);
  carryOut(request).then(reply, (error: unknown) => {
    const fault = `The keychain is locked, absent or refuses (${oneLine(messageOf(error))}).`;
    reply({ fault, fix: UNLOCK });
  });
});
