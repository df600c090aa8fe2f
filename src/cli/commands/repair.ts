import { repair } from '../../operations/repair/repair.ts';
import { repairsText } from '../../views/repair.ts';
import type { CliCommand } from '../command.ts';
import { askValuesInTerminal } from '../hidden-prompt.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: CliCommand): void {
  command
    .description('fix a server, or all that doctor finds, and prove it with a handshake')
    .examples('repair github', 'repair', 'repair db --client cursor --yes')
    .argument('[name]', 'the server (default: all)')
    .scopeOptions()
    .option('-y, --yes', 'try each change without asking')
    .addOption(timeoutOption())
    .jsonOption()
    .action(async (name: string | undefined, { timeout: timeoutMs }: { timeout?: number }) => {
      const context = { ...command.context(), askValues: askValuesInTerminal };
      const result = await repair(context, { name, ...command.scope() }, { timeoutMs });
      command.show(result, repairsText, result.ok);
    });
}
