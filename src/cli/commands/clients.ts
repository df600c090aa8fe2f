import type { Command } from 'commander';
import { listClients } from '../../operations/inventory/clients.ts';
import { clientsText } from '../../views/inventory.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show, table } from '../output.ts';

export function define(command: Command): void {
  describe(command, 'list the known AI clients and the files found for each', 'clients', 'clients --json');
  command.addOption(jsonOption()).action((options: CommonOptions) => {
    const result = listClients(contextOf(command));
    show(options, result, (shown) => clientsText(shown, table), result.problems.length === 0);
  });
}
