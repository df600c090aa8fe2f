import { Store } from '../base/store.ts';

// Kept for this tab alone. A cookie would go to every port of localhost, and lasting storage to whichever program
// serves this port next.
const KEY = 'token';

export const token = new Store(sessionStorage.getItem(KEY));

/** Moves the token out of the address bar. */
export function takeTokenFromLink(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get(KEY);
  if (!given) return;
  sessionStorage.setItem(KEY, given);
  history.replaceState(null, '', '/');
  token.set(given);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  token.set(null);
}
