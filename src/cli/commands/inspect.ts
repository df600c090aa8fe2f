import { type Command, Option } from 'commander';
import { ownCommand } from '../../config/own-command.ts';
import { UsageError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { commandLine, truncate } from '../../core/text.ts';
import { TOKEN_METHOD } from '../../core/tokens.ts';
import {
  type ComparedPackage,
  type Comparison,
  compareInspections,
  inspectPackage,
} from '../../operations/packages/inspect.ts';
import { describeInspection } from '../../views/packages.ts';
import { showMemory, showStart, showTokens } from '../../views/probe.ts';
import { indented } from '../../views/quote.ts';
import { type CommonOptions, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { table } from '../table.ts';
import { timeoutOption } from '../timeout-option.ts';

interface InspectOptions extends CommonOptions {
  list?: boolean;
  env?: string[];
  timeout?: number;
}

const HEAD = ['PACKAGE', 'RESULT', 'VERSION', 'TOOLS', 'TOKENS', 'START', 'MEMORY', 'STRAY', 'DATE', 'USED BY'];
const ARGS_WIDTH = 30;

function rowOf({ package: label, usedBy, inspection }: ComparedPackage): string[] {
  const dashes = (length: number): string[] => Array(length).fill('-');
  if (!inspection) return [label, 'not inspected', ...dashes(7), usedBy.join(', ')];
  const { args, diagnosis, version, tools, tokens, startMs, memoryBytes, strayLines, inspectedAt } = inspection;
  const listed = !diagnosis || tools.length > 0;
  return [
    `${label} ${truncate(commandLine(args), ARGS_WIDTH)}`.trimEnd(),
    diagnosis?.cause ?? 'ok',
    version ?? '-',
    ...(listed ? [String(tools.length), showTokens(tokens)] : dashes(2)),
    showStart(startMs),
    showMemory(memoryBytes),
    String(strayLines),
    inspectedAt.slice(0, 10),
    usedBy.join(', '),
  ];
}

function describeComparison({ packages, problems }: Comparison): string {
  const none = `You have not inspected a package yet. Try: ${ownCommand('inspect', '@modelcontextprotocol/server-memory')}`;
  const rows = packages.length === 0 ? [none] : [table(HEAD, packages.map(rowOf)), TOKEN_METHOD];
  return [...rows, ...problems.map(({ message }) => message)].join('\n');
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

async function inspect(words: string[], options: InspectOptions, command: Command): Promise<void> {
  if (options.list) return show(options, await compareInspections(contextOf(command), words), describeComparison);
  const [name, ...args] = words;
  if (name === undefined) throw new UsageError('Give a package to inspect, or --list.');
  const request = { package: name, args, env: variablesOf(options.env), timeoutMs: options.timeout };
  const result = await inspectPackage(contextOf(command), request);
  show(options, result, (shown) => describeInspection(shown, indented));
  process.exitCode = result.ok ? 0 : 1;
}

export function addInspectCommand(program: Command): void {
  const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  const command = program
    .command('inspect')
    .description("run a server once without installing it, and list its tools and costs; this runs the package's code")
    .usage('[options] <package> [-- args...]')
    .argument('[package...]', 'an npm name, uvx:NAME, a local tarball or folder, or a URL; then its arguments')
    .option('--yes', 'consent without being asked')
    .option('--env <name[=value]>', 'give the server this variable too (repeatable)', collect)
    .addOption(timeoutOption())
    .addOption(new Option('--list', 'compare saved results side by side').conflicts(['env', 'timeout']))
    .addOption(jsonOption())
    .action(inspect);
  withExamples(
    command,
    'inspect @modelcontextprotocol/server-filesystem -- /tmp',
    'inspect uvx:mcp-server-time --yes',
    'inspect https://mcp.example.com/mcp',
    'inspect --list',
  );
}
