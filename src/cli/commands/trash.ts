import { listTrash } from '../../operations/inventory/trash.ts';
import { trashText } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';
import { table } from '../output.ts';

export function define(command: CliCommand): void {
  command
    .description('list the servers that were removed')
    .examples('trash')
    .jsonOption()
    .action(() => command.show(listTrash(command.context()), (shown) => trashText(shown, table)));
}
