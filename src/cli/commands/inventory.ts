import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { commandLine } from '../../core/text.ts';
import type { PurgeResult, TrashListing } from '../../operations/inventory/remove-server.ts';
import { applyHint, describeRemoval } from '../../views/inventory-edit.ts';
import { type CommonOptions, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { table } from '../table.ts';
import { addAddCommand } from './inventory-add.ts';
import { addSecretCommands } from './inventory-secrets.ts';

const trashOperations = (): Promise<typeof import('../../operations/inventory/remove-server.ts')> =>
  import('../../operations/inventory/remove-server.ts');

function renderTrash({ servers }: TrashListing): string {
  if (servers.length === 0) return 'The trash is empty.';
  const rows = servers.map(({ name, removedAt, entry: { command, args = [], url = '' } }) => [
    name,
    removedAt,
    command === undefined ? url : commandLine([command, ...args]),
  ]);
  return table(['NAME', 'REMOVED', 'LAUNCH'], rows);
}

function renderPurge({ purged, deletedSecrets }: PurgeResult): string {
  if (purged.length === 0) return 'The trash is empty.';
  const secrets =
    deletedSecrets.length > 0 ? `\nDeleted the secrets that nothing else used: ${deletedSecrets.join(', ')}.` : '';
  return `Deleted for good: ${purged.join(', ')}.${secrets}`;
}

function addSwitch(program: Command, verb: 'enable' | 'disable', description: string): void {
  const toggle = program
    .command(verb)
    .description(description)
    .argument('<name>', 'a server in the inventory')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions, command: Command) => {
      const { setServerEnabled } = await import('../../operations/inventory/save-server.ts');
      show(options, await setServerEnabled(contextOf(command), name, verb === 'enable'), (result) =>
        result.changed ? `"${result.name}" is ${verb}d.\n${applyHint()}` : `"${result.name}" is ${verb}d already.`,
      );
    });
  withExamples(toggle, `${verb} files`);
}

function addRemoveAndRestore(program: Command): void {
  const remove = program
    .command('remove')
    .description('move a server from the inventory to the trash')
    .argument('<name>', 'a server in the inventory')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions, command: Command) => {
      show(options, await (await trashOperations()).removeServer(contextOf(command), name, 'user'), describeRemoval);
    });
  withExamples(remove, 'remove files');

  const restore = program
    .command('restore')
    .description('bring a server back from the trash, with its comments')
    .argument('<name>', 'a server in the trash')
    .option('--as <name>', 'a new name for it')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions & { as?: string }, command: Command) => {
      const result = await (await trashOperations()).restoreServer(contextOf(command), name, options.as);
      show(options, result, (restored) => `Restored "${restored.name}".\n${applyHint()}`);
    });
  withExamples(restore, 'restore files', 'restore files --as old-files');
}

function addTrashAndPurge(program: Command): void {
  const trash = program
    .command('trash')
    .description('list the servers that were removed from the inventory')
    .addOption(jsonOption())
    .action(async (options: CommonOptions, command: Command) => {
      show(options, (await trashOperations()).listTrash(contextOf(command)), renderTrash);
    });
  withExamples(trash, 'trash');

  const purge = program
    .command('purge')
    .description('delete servers in the trash for good, with the secrets that only they used')
    .argument('[name]', 'a server in the trash')
    .option('--all', 'empty the trash')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { all?: boolean }, command: Command) => {
      if ((name === undefined) !== Boolean(options.all)) throw new UsageError('Give either a name or --all.');
      show(options, await (await trashOperations()).purgeTrash(contextOf(command), name), renderPurge);
    });
  withExamples(purge, 'purge files', 'purge --all');
}

export function addInventoryCommands(program: Command): void {
  addAddCommand(program);
  addSwitch(program, 'enable', 'switch an inventory server on');
  addSwitch(program, 'disable', 'switch an inventory server off, keeping its entry');
  addRemoveAndRestore(program);
  addTrashAndPurge(program);
  addSecretCommands(program);
}
