import { serverConfigs } from '../../operations/supervision/config.ts';
import { configsText } from '../../views/config.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('show how servers are launched, and which entry wins')
    .examples('config', 'config files --json')
    .scopeOptions()
    .argument('[name]')
    .jsonOption()
    .action(async (name: string | undefined) =>
      command.show(await serverConfigs(command.context(), { name, ...command.scope() }), configsText),
    );
}
