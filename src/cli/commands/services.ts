import type { Command } from 'commander';
import { describeService, listServices, startService, stopService } from '../../operations/supervision/services.ts';
import { explicitDemand } from '../../services/demand.ts';
import { servicesText, stopText } from '../../views/services.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show, table } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    'list, start and stop the host programs that servers need',
    'services',
    'services start chrome',
    'services stop chrome',
  );

  describe(
    command.command('list', { isDefault: true }),
    'probe every host service; starts nothing',
    'services list --json',
  )
    .addOption(jsonOption())
    .action(async (options: CommonOptions) => {
      const result = await listServices(contextOf(command));
      show(options, result, (shown) => servicesText(shown, table), result.problems.length === 0);
    });

  describe(
    command.command('start <name>'),
    'start a host service after those it requires, and wait for its probe',
    'services start chrome',
  )
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions) =>
      show(options, await startService(contextOf(command), name, explicitDemand('command line')), describeService),
    );

  describe(
    command.command('stop <name>'),
    "stop what we started, and what matches the service's filter",
    'services stop chrome',
  )
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions) =>
      show(options, await stopService(contextOf(command), name), stopText),
    );
}
