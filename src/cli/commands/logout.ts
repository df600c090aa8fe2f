import { logout } from '../../operations/login/login.ts';
import { logoutText } from '../../views/login.ts';
import type { CliCommand } from '../command.ts';
import { withLoginTarget } from './login.ts';

export function define(command: CliCommand): void {
  withLoginTarget(command)
    .description("delete a remote server's login, and revoke it")
    .examples('logout tracker')
    .action(async (name: string, options: { url?: string }) =>
      command.show(await logout(command.context(), { name, ...command.scope(), url: options.url }), logoutText),
    );
}
