import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { describeProbe, describeRound } from '../../views/probe.ts';
import { indented } from '../../views/quote.ts';
import { type CommonOptions, contextOf, jsonOption, selectorOf, show, withExamples, withSelector } from '../front.ts';
import { timeoutOption } from '../timeout-option.ts';
import { addDiscoverCommand } from './discover.ts';
import { addInspectCommand } from './inspect.ts';

interface ProbeOptions extends CommonOptions {
  all?: boolean;
  timeout?: number;
}

async function probe(name: string | undefined, options: ProbeOptions, command: Command): Promise<void> {
  if ((name === undefined) !== (options.all === true)) throw new UsageError("Give either a server's name or --all.");
  const { client, project, timeout: timeoutMs } = options;
  if (name === undefined) {
    const round = await (await import('../../operations/diagnosis/probe.ts')).probeAll(
      contextOf(command),
      { client, project },
      { timeoutMs },
    );
    show(options, round, (shown) => describeRound(shown));
    process.exitCode = round.ok ? 0 : 1;
    return;
  }
  const result = await (await import('../../operations/diagnosis/probe.ts')).probeServer(
    contextOf(command),
    selectorOf(name, options),
    { timeoutMs },
  );
  show(options, result, (shown) => describeProbe(shown, indented));
  process.exitCode = result.ok ? 0 : 1;
}

export function addProbeCommands(program: Command): void {
  const command = withSelector(program.command('probe'))
    .description('connect to a configured server and list its tools, prompts and resources')
    .argument('[name]', 'the server')
    .option('--all', 'probe every enabled server, a few at a time')
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(probe);
  withExamples(command, 'probe files', 'probe db --client cursor --timeout 5', 'probe --all --json');
  addDiscoverCommand(program);
  addInspectCommand(program);
}
