import { UsageError } from '../../core/errors.ts';
import { probeAll, probeServer } from '../../operations/diagnosis/probe.ts';
import { indented } from '../../views/layout.ts';
import { probeText, roundText } from '../../views/probe.ts';
import type { CliCommand } from '../command.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: CliCommand): void {
  command
    .description('connect to a configured server and list its tools, prompts and resources')
    .examples('probe files', 'probe db --client cursor --timeout 5', 'probe --all --json')
    .scopeOptions()
    .argument('[name]', 'the server')
    .option('--all', 'probe every enabled server, a few at a time')
    .addOption(timeoutOption())
    .jsonOption()
    .action(
      async (name: string | undefined, { all = false, timeout: timeoutMs }: { all?: boolean; timeout?: number }) => {
        if (all === (name !== undefined)) throw new UsageError("Give either a server's name or --all.");
        if (name === undefined) {
          const round = await probeAll(command.context(), command.scope(), { timeoutMs });
          return command.show(round, (shown) => roundText(shown), round.ok);
        }
        const probe = await probeServer(command.context(), { name, ...command.scope() }, { timeoutMs });
        command.show(probe, (shown) => probeText(shown, indented), probe.ok);
      },
    );
}
