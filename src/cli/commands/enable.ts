import { setServerEnabled } from '../../operations/inventory/save-server.ts';
import { applyHint } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';

/** Also `disable`. */
export function define(command: CliCommand): void {
  const verb = command.name();
  const enables = verb === 'enable';
  command
    .description(enables ? 'switch an inventory server on' : 'switch an inventory server off, keeping its entry')
    .examples(`${verb} files`)
    .argument('<name>', 'a server in the inventory')
    .jsonOption()
    .action(async (name: string) =>
      command.show(await setServerEnabled(command.context(), name, enables), (result) =>
        result.changed ? `"${result.name}" is ${verb}d.\n${applyHint()}` : `"${result.name}" is ${verb}d already.`,
      ),
    );
}
