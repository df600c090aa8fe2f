import { inventory } from '../../operations/inventory/inventory.ts';
import { inventoryText } from '../../views/inventory.ts';
import type { CliCommand } from '../command.ts';
import { table } from '../output.ts';

export function define(command: CliCommand): void {
  command
    .description("list every client's servers and our own, with drift and broken files")
    .examples('inventory', 'inventory --client cursor --json')
    .option('--client <id>', "only this client's")
    .option('-y, --yes', 'ask the named client even if that starts its servers')
    .jsonOption()
    .action(async (options: { client?: string }) => {
      const result = await inventory(command.context(), options);
      command.show(result, (shown) => inventoryText(shown, table), result.problems.length === 0);
    });
}
