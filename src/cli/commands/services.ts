import { describeService, listServices, startService, stopService } from '../../operations/supervision/services.ts';
import { explicitDemand } from '../../services/demand.ts';
import { servicesText, stopText } from '../../views/services.ts';
import type { CliCommand } from '../command.ts';
import { table } from '../output.ts';

export function define(command: CliCommand): void {
  command
    .description('list, start and stop the host programs that servers need')
    .examples('services', 'services start chrome', 'services stop chrome');

  const list = command.command('list', { isDefault: true });
  list
    .description('probe every host service; starts nothing')
    .examples('services list --json')
    .jsonOption()
    .action(async () => {
      const result = await listServices(list.context());
      list.show(result, (shown) => servicesText(shown, table), result.problems.length === 0);
    });

  const start = command.command('start <name>');
  start
    .description('start a host service after those it requires, and wait for its probe')
    .examples('services start chrome')
    .jsonOption()
    .action(async (name: string) =>
      start.show(await startService(start.context(), name, explicitDemand('command line')), describeService),
    );

  const stop = command.command('stop <name>');
  stop
    .description("stop what we started, and what matches the service's filter")
    .examples('services stop chrome')
    .jsonOption()
    .action(async (name: string) => stop.show(await stopService(stop.context(), name), stopText));
}
