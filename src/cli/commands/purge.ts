import { UsageError } from '../../core/errors.ts';
import { purgeTrash } from '../../operations/inventory/trash.ts';
import { purgeText } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('delete servers in the trash for good, with the secrets that only they used')
    .examples('purge files', 'purge --all')
    .argument('[name]', 'a server in the trash')
    .option('--all', 'empty the trash')
    .jsonOption()
    .action(async (name: string | undefined, options: { all?: boolean }) => {
      if ((name === undefined) !== Boolean(options.all)) throw new UsageError('Give either a name or --all.');
      command.show(await purgeTrash(command.context(), name), purgeText);
    });
}
