import type { Command } from 'commander';
import { type ClientRow, listClients } from '../../operations/inventory/clients.ts';
import { inventory } from '../../operations/inventory/inventory.ts';
import { inventoryText, problemsText } from '../../views/inventory.ts';
import { type CommonOptions, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { table } from '../table.ts';

function clientRows({ id, name, installed, api, userFile, files }: ClientRow): string[][] {
  if (api !== null) return [[id, name, installed ? 'enabled' : 'not enabled', api]];
  if (files.length === 0) return [[id, name, installed ? 'no file yet' : 'not found', userFile ?? '']];
  return files.map(({ file, servers }, index) => [...(index === 0 ? [id, name] : ['', '']), String(servers), file]);
}

export function addClientsCommands(program: Command): void {
  const inventoryCommand = program
    .command('inventory')
    .description("list every client's servers and our own, with drift and broken files")
    .option('--client <id>', "only this client's")
    .option('-y, --yes', 'ask the named client even if that starts its servers')
    .addOption(jsonOption())
    .action(async (options: CommonOptions, command: Command) => {
      const result = await inventory(contextOf(command), options);
      show(options, result, (shown) => inventoryText(shown, table));
      if (result.problems.length > 0) process.exitCode = 1;
    });
  withExamples(inventoryCommand, 'inventory', 'inventory --client cursor --json');

  const clientsCommand = program
    .command('clients')
    .description('list the known AI clients and the files found for each')
    .addOption(jsonOption())
    .action((options: CommonOptions, command: Command) => {
      const result = listClients(contextOf(command));
      show(options, result, ({ clients, problems }) => {
        const foundFirst = clients.toSorted((a, b) => Number(b.installed) - Number(a.installed));
        const rows = table(['ID', 'CLIENT', 'SERVERS', 'FILE'], foundFirst.flatMap(clientRows));
        return [rows, problemsText(problems)].filter(Boolean).join('\n\n');
      });
      if (result.problems.length > 0) process.exitCode = 1;
    });
  withExamples(clientsCommand, 'clients', 'clients --json');
}
