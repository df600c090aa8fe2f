import type { LoginResult, LogoutResult } from '../operations/login/login.ts';
import { joinLines } from './layout.ts';

export function loginText({ name, scope, renewable, directClient }: LoginResult): string {
  return joinLines(
    `Logged in to ${name}${scope ? ` (scope: ${scope})` : ''}. Running connections use it from now on.`,
    !renewable &&
      'The server gave no refresh token, so log in again when this one expires. Some give one only with --consent.',
    directClient && `${directClient} connects to it directly, with a login of its own, until you adopt ${name}.`,
  );
}

export function logoutText({ name, wasLoggedIn, revoked }: LogoutResult): string {
  if (!wasLoggedIn) return `There is no login for ${name}.`;
  const rest = revoked ? ' and revoked' : '; the server did not confirm that they are revoked';
  return `Logged out of ${name}. Its tokens are deleted${rest}.`;
}
