import { restoreServer } from '../../operations/inventory/restore-server.ts';
import { restoreText } from '../../views/edit.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('bring a server back from the trash, with its comments')
    .examples('restore files', 'restore files --as old-files')
    .argument('<name>', 'a server in the trash')
    .option('--as <name>', 'a new name for it')
    .jsonOption()
    .action(async (name: string, options: { as?: string }) => {
      const result = await restoreServer(command.context(), name, options.as);
      command.show(result, restoreText, result.ok);
    });
}
