import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { probeAll, probeServer } from '../../operations/diagnosis/probe.ts';
import { describeProbe, describeRound } from '../../views/probe.ts';
import { indented } from '../../views/quote.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, selectorOf, withSelector } from '../options.ts';
import { show } from '../output.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: Command): void {
  describe(
    command,
    'connect to a configured server and list its tools, prompts and resources',
    'probe files',
    'probe db --client cursor --timeout 5',
    'probe --all --json',
  );
  withSelector(command)
    .argument('[name]', 'the server')
    .option('--all', 'probe every enabled server, a few at a time')
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { all?: boolean; timeout?: number }) => {
      if ((name === undefined) !== (options.all === true))
        throw new UsageError("Give either a server's name or --all.");
      const { client, project, timeout: timeoutMs } = options;
      if (name === undefined) {
        const round = await probeAll(contextOf(command), { client, project }, { timeoutMs });
        return show(options, round, (shown) => describeRound(shown), round.ok);
      }
      const probe = await probeServer(contextOf(command), selectorOf(name, options), { timeoutMs });
      show(options, probe, (shown) => describeProbe(shown, indented), probe.ok);
    });
}
