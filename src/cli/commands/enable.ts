import { Option } from 'commander';
import { setServerEnabled } from '../../operations/inventory/edit-server.ts';
import { switchText } from '../../views/edit.ts';
import type { CliCommand } from '../command.ts';

/** Also `disable`. Neither asks, and both take --yes from those used to `edit`. */
export function define(command: CliCommand): void {
  const verb = command.name();
  const enables = verb === 'enable';
  command
    .description(enables ? 'switch any server on' : 'switch any server off, keeping its definition')
    .examples(`${verb} files`, `${verb} files --client cursor`)
    .argument('<name>', 'a server in any client, or in the inventory')
    .scopeOptions()
    .addOption(new Option('--yes').hideHelp())
    .jsonOption()
    .action(async (name: string) => {
      const result = await setServerEnabled(command.context(), { name, ...command.scope() }, enables);
      command.show(result, switchText, result.ok);
    });
}
