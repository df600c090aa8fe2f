import type { Command } from 'commander';
import { setServerEnabled } from '../../operations/inventory/save-server.ts';
import { applyHint } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show } from '../output.ts';

/** Also `disable`. */
export function define(command: Command): void {
  const verb = command.name();
  const enables = verb === 'enable';
  describe(
    command,
    enables ? 'switch an inventory server on' : 'switch an inventory server off, keeping its entry',
    `${verb} files`,
  )
    .argument('<name>', 'a server in the inventory')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions) =>
      show(options, await setServerEnabled(contextOf(command), name, enables), (result) =>
        result.changed ? `"${result.name}" is ${verb}d.\n${applyHint()}` : `"${result.name}" is ${verb}d already.`,
      ),
    );
}
