import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { purgeTrash } from '../../operations/inventory/remove-server.ts';
import { purgeText } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    'delete servers in the trash for good, with the secrets that only they used',
    'purge files',
    'purge --all',
  );
  command
    .argument('[name]', 'a server in the trash')
    .option('--all', 'empty the trash')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { all?: boolean }) => {
      if ((name === undefined) !== Boolean(options.all)) throw new UsageError('Give either a name or --all.');
      show(options, await purgeTrash(contextOf(command), name), purgeText);
    });
}
