import { listClients } from '../../operations/inventory/clients.ts';
import { clientsText } from '../../views/inventory.ts';
import type { CliCommand } from '../command.ts';
import { table } from '../output.ts';

export function define(command: CliCommand): void {
  command
    .description('list the known AI clients and the files found for each')
    .examples('clients', 'clients --json')
    .jsonOption()
    .action(() => {
      const result = listClients(command.context());
      command.show(result, (shown) => clientsText(shown, table), result.problems.length === 0);
    });
}
