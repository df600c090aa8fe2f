import type { Command } from 'commander';
import { inventory } from '../../operations/inventory/inventory.ts';
import { inventoryText } from '../../views/inventory.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show, table } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    "list every client's servers and our own, with drift and broken files",
    'inventory',
    'inventory --client cursor --json',
  );
  command
    .option('--client <id>', "only this client's")
    .option('-y, --yes', 'ask the named client even if that starts its servers')
    .addOption(jsonOption())
    .action(async (options: CommonOptions) => {
      const result = await inventory(contextOf(command), options);
      show(options, result, (shown) => inventoryText(shown, table), result.problems.length === 0);
    });
}
