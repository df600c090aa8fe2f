import { removeServer } from '../../operations/inventory/remove-server.ts';
import { removalText } from '../../views/edit.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('move any server to the trash')
    .examples('remove files', 'remove files --client cursor')
    .argument('<name>', 'a server in any client, or in the inventory')
    .scopeOptions()
    .option('--yes', "also remove clients' own servers that only share their name with the inventory's")
    .jsonOption()
    .action(async (name: string) => {
      const result = await removeServer(command.context(), { name, ...command.scope() }, 'user');
      command.show(result, removalText, result.ok);
    });
}
