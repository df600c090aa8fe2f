import { Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { compareInspections, inspectPackage } from '../../operations/packages/inspect.ts';
import { indented } from '../../views/layout.ts';
import { comparisonText, inspectionText } from '../../views/packages.ts';
import type { CliCommand } from '../command.ts';
import { collect } from '../options.ts';
import { table } from '../output.ts';
import { timeoutOption } from '../timeout-option.ts';

interface InspectOptions {
  list?: boolean;
  env?: string[];
  timeout?: number;
}

/** A bare name takes its value from our own environment, which keeps a secret off the command line. */
function variablesOf(given: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    given.map((text) => {
      const [name = '', value = stringAt(process.env, name)] = text.split(/=(.*)/s);
      if (!/^[A-Za-z_]\w*$/.test(name)) throw new UsageError('--env takes NAME or NAME=VALUE.');
      if (value === undefined) throw new UsageError(`--env ${name}: that variable is not set.`);
      return [name, value];
    }),
  );
}

async function inspect(argv: string[], options: InspectOptions, command: CliCommand): Promise<void> {
  if (options.list)
    return command.show(await compareInspections(command.context(), argv), (shown) => comparisonText(shown, table));
  const [name, ...args] = argv;
  if (name === undefined) throw new UsageError('Give a package to inspect, or --list.');
  const request = { package: name, args, env: variablesOf(options.env), timeoutMs: options.timeout };
  const result = await inspectPackage(command.context(), request);
  command.show(result, (shown) => inspectionText(shown, indented), result.ok);
}

export function define(command: CliCommand): void {
  command
    .description("run a server once without installing it, and list its tools and costs; this runs the package's code")
    .examples(
      'inspect @modelcontextprotocol/server-filesystem -- /tmp',
      'inspect uvx:mcp-server-time --yes',
      'inspect https://mcp.example.com/mcp',
      'inspect --list',
    )
    .usage('[options] <package> [-- args...]')
    .argument('[package...]', 'an npm name, uvx:NAME, a local tarball or folder, or a URL; then its arguments')
    .option('--yes', 'consent without being asked')
    .option('--env <name[=value]>', 'give the server this variable too (repeatable)', collect)
    .addOption(timeoutOption())
    .addOption(new Option('--list', 'compare saved results side by side').conflicts(['env', 'timeout']))
    .jsonOption()
    .action(inspect);
}
