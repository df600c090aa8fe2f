import { removeServer } from '../../operations/inventory/remove-server.ts';
import { removalText } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('move a server from the inventory to the trash')
    .examples('remove files')
    .argument('<name>', 'a server in the inventory')
    .jsonOption()
    .action(async (name: string) => command.show(await removeServer(command.context(), name, 'user'), removalText));
}
