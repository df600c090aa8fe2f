import type { LoginResult, LogoutResult } from '../operations/login/login.ts';

export function describeLogin({ name, scope, renewable, directClient }: LoginResult): string {
  const lines = [`Logged in to ${name}${scope ? ` (scope: ${scope})` : ''}. Running connections use it from now on.`];
  if (!renewable) {
    lines.push(
      'The server gave no refresh token, so log in again when this one expires. Some give one only with --consent.',
    );
  }
  if (directClient) {
    lines.push(`${directClient} connects to it directly, with a login of its own, until you adopt ${name}.`);
  }
  return lines.join('\n');
}

export function describeLogout({ name, wasLoggedIn, revoked }: LogoutResult): string {
  if (!wasLoggedIn) return `There is no login for ${name}.`;
  const rest = revoked ? ' and revoked' : '; the server did not confirm that they are revoked';
  return `Logged out of ${name}. Its tokens are deleted${rest}.`;
}
