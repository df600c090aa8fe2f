import type { Command } from 'commander';
import { removeServer } from '../../operations/inventory/remove-server.ts';
import { describeRemoval } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(command, 'move a server from the inventory to the trash', 'remove files');
  command
    .argument('<name>', 'a server in the inventory')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions) =>
      show(options, await removeServer(contextOf(command), name, 'user'), describeRemoval),
    );
}
