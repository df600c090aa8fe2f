import type { Command } from 'commander';
import { restoreServer } from '../../operations/inventory/remove-server.ts';
import { applyHint } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    'bring a server back from the trash, with its comments',
    'restore files',
    'restore files --as old-files',
  );
  command
    .argument('<name>', 'a server in the trash')
    .option('--as <name>', 'a new name for it')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions & { as?: string }) => {
      const result = await restoreServer(contextOf(command), name, options.as);
      show(options, result, (restored) => `Restored "${restored.name}".\n${applyHint()}`);
    });
}
