import { checkEverything } from '../../operations/checkup/diagnose.ts';
import { checkupText } from '../../views/diagnosis.ts';
import type { CliCommand } from '../command.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: CliCommand): void {
  command
    .description('diagnose every server, and exit with 1 if there is a problem')
    .examples('doctor', 'doctor --client claude-code --json')
    .scopeOptions()
    .addOption(timeoutOption())
    .jsonOption()
    .action(async ({ timeout: timeoutMs }: { timeout?: number }) => {
      const checkup = await checkEverything(command.context(), command.scope(), { timeoutMs });
      command.show(checkup, (shown) => checkupText(shown), checkup.ok);
    });
}
