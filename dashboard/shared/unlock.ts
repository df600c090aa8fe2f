/** The one origin that is ever unlocked. `localhost` may lead to `[::1]`, where another user can hold the same port. */
export const OWN_HOST = '127.0.0.1';

/** What a one-time link is exchanged for. */
export interface BrowserGrant {
  id: string;
  secret: string;
}

/** How a press of Unlock ended. `opened` says only that the system took the link without a complaint. */
export type UnlockOutcome = 'opened' | 'ssh' | 'no-desktop' | 'failed' | 'too-often';
