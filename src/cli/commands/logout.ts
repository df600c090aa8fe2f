import type { Command } from 'commander';
import { logout } from '../../operations/login/login.ts';
import { describeLogout } from '../../views/login.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, selectorOf } from '../options.ts';
import { show } from '../output.ts';
import { withLoginTarget } from './login.ts';

export function define(command: Command): void {
  describe(command, "delete a remote server's login, and revoke it", 'logout tracker');
  withLoginTarget(command).action(async (name: string, options: CommonOptions & { url?: string }) =>
    show(options, await logout(contextOf(command), { ...selectorOf(name, options), url: options.url }), describeLogout),
  );
}
