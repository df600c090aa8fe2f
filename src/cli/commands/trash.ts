import type { Command } from 'commander';
import { listTrash } from '../../operations/inventory/remove-server.ts';
import { trashText } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show, table } from '../output.ts';

export function define(command: Command): void {
  describe(command, 'list the servers that were removed from the inventory', 'trash');
  command
    .addOption(jsonOption())
    .action((options: CommonOptions) =>
      show(options, listTrash(contextOf(command)), (shown) => trashText(shown, table)),
    );
}
