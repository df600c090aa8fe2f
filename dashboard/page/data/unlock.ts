import { messageOf } from '../../../src/core/errors.ts';
import { signingKey } from '../../shared/proof.ts';
import type { BrowserGrant, UnlockOutcome } from '../../shared/unlock.ts';
import { browserKey, dropKey, keepKey } from './browser-key.ts';
import { lockReason, openRequest, posting, unlockedRequest } from './requests.ts';

/** Has the manager open a link to this page in the user's default browser. */
export async function askForLink(): Promise<UnlockOutcome> {
  return (await openRequest<{ outcome: UnlockOutcome }>('/api/unlock', posting({ page: location.hash }))).outcome;
}

/** Exchanges a one-time link in the address bar for a key, and goes on to the page that it names, or to `before`. */
export async function redeemLink(before = ''): Promise<void> {
  const given = new URLSearchParams(location.hash.slice(1));
  const ticket = given.get('unlock');
  if (!ticket) return;
  const page = given.get('page') ?? before;
  location.replace(page.startsWith('#/') ? page : '#/');
  try {
    const browser = browserKey.value?.id;
    const { id, secret } = await openRequest<BrowserGrant>('/api/redeem', posting({ ticket, browser }));
    await keepKey({ id, key: await signingKey(secret) });
    lockReason.set(undefined);
  } catch (error) {
    if (!browserKey.value) lockReason.set(messageOf(error));
  }
}

export async function lock(): Promise<void> {
  const own = browserKey.value;
  if (!own) return;
  // Where no manager answers, the only copy of the key goes all the same.
  await unlockedRequest('/api/lock', {}).catch(() => {});
  await dropKey(own);
  lockReason.set(undefined);
}
