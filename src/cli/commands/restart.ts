import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { type RestartOptions, restartAll, restartServer } from '../../operations/supervision/restart.ts';
import { restartsText } from '../../views/restart.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, selectorOf, withSelector } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    "replace a client's own copy of a server",
    'restart files',
    'restart files --force --client cursor',
    'restart --all',
  );
  withSelector(command)
    .argument('[name]')
    .option('--all', 'every supervised server')
    .option('--force', 'even if it is healthy')
    .option('--all-windows', 'in every window that runs it')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & RestartOptions & { all?: boolean }) => {
      const { all = false, client, project } = options;
      if (all === (name !== undefined)) throw new UsageError("Give a server's name, or --all.");
      const result = await (name === undefined
        ? restartAll(contextOf(command), { client, project }, options)
        : restartServer(contextOf(command), selectorOf(name, options), options));
      show(options, result, restartsText, result.ok);
    });
}
