import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { parseDotenv } from '../../clients/dotenv.ts';
import { ownCommand } from '../../config/own-command.ts';
import { UsageError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { commandLine } from '../../core/text.ts';
import { PACKAGE_KINDS, type PackageKind } from '../../inspect/lookup/server-json.ts';
import { isSameInput } from '../../inventory/template.ts';
import { type InstallResult, install } from '../../operations/install/install.ts';
import { type Context, inputsOf } from '../../servers/context.ts';
import { installText, unsetInputs } from '../../views/install.ts';
import { indented } from '../../views/layout.ts';
import type { CliCommand } from '../command.ts';
import { askingWithDiff } from '../diff-question.ts';
import { readDocument } from '../document.ts';
import { type LaunchOptions, variablesAndHeaders } from '../entry-options.ts';
import { askValuesInTerminal } from '../hidden-prompt.ts';
import { collect, recipientsOption, syncedOption } from '../options.ts';
import { coloredDiff } from '../output.ts';
import { timeoutOption } from '../timeout-option.ts';

interface InstallOptions extends Pick<LaunchOptions, 'env' | 'header'> {
  from?: string;
  name?: string;
  at?: string;
  via?: PackageKind;
  clients?: string;
  set?: string[];
  key?: string[];
  keysFrom?: string;
  includeSynced?: boolean;
  dryRun?: boolean;
  timeout?: number;
}

/** A name that is given twice has both values, a line each. */
function valuesOf(pairs: readonly string[] = []): Record<string, string> {
  if (!pairs.every((pair) => /^[^=]+=/.test(pair))) throw new UsageError('Write each as --set NAME=value.');
  const groups = [...groupBy(pairs, (pair) => pair.slice(0, pair.indexOf('=')))];
  return Object.fromEntries(
    groups.map(([name, all]) => [name, all.map((pair) => pair.slice(name.length + 1)).join('\n')]),
  );
}

/** Takes what a script has supplied, and asks in the terminal for the rest. */
function askingAfter(supplied: [name: string, value: string | undefined][]): Context['askValues'] {
  return async (request) => {
    const suppliedAs = (name: string): string | undefined =>
      supplied.find(([key, value]) => value && isSameInput(key, name))?.[1];
    const found = request.names.flatMap((name) => (suppliedAs(name) ? [[name, suppliedAs(name)]] : []));
    const isWanted = ({ name, required }: { name: string; required: boolean }): boolean =>
      !suppliedAs(name) && (required || supplied.length === 0);
    const names = inputsOf(request)
      .filter(isWanted)
      .map(({ name }) => name);
    return { ...Object.fromEntries(found), ...(await askValuesInTerminal({ ...request, names })) };
  };
}

function howToGive(result: InstallResult): string {
  const missing = unsetInputs(result).filter(({ required }) => required);
  const options = missing.map(({ name, secret }) => (secret ? `--key ${name}` : `--set ${name}=VALUE`));
  const origin = missing.some(({ secret }) => secret)
    ? ' --key takes the value of that environment variable, and --keys-from reads NAME=value lines from a file.'
    : '';
  return `Run it in a terminal to be asked, or add ${options.join(' ')}.${origin}`;
}

async function sourceOf(
  [first, ...args]: string[],
  from: string | undefined,
): Promise<{ source: string; args: string[] }> {
  if (from !== undefined)
    return { source: await readDocument(from), args: first === undefined ? [] : [first, ...args] };
  if (first === undefined) throw new UsageError('Give a name from the registry, a package, a URL, or --from FILE.');
  const isFile = first === '-' || (/\.(?:jsonc?|toml|ya?ml|md|txt)$/i.test(first) && existsSync(first));
  if (isFile) return { source: await readDocument(first), args };
  // A whole command after `--`, as a README shows it.
  const isCommand = args[0] === 'mcp' && args[1]?.startsWith('add');
  return isCommand || (args.length > 0 && /^(?:npx|bunx|uvx?|docker|podman|node|python3?|code)$/.test(first))
    ? { source: commandLine([first, ...args], 'linux'), args: [] }
    : { source: first, args };
}

export function define(command: CliCommand): void {
  command
    .description('try a new server with its keys, and write it into your clients')
    .examples(
      'install io.github.someone/notes',
      'install @modelcontextprotocol/server-filesystem --clients claude-code,codex -- ~/work',
      'install uvx:mcp-server-time --name time',
      'install https://tracker.example.com/mcp --key Authorization',
      'install --from snippet.md --keys-from keys.env --yes',
    )
    .argument('[server]', "a name from the MCP registry, an npm name, uvx:NAME, a URL, or a README's snippet in quotes")
    .argument('[args...]', 'after --, further arguments for it')
    .option('--from <file>', "a README's snippet or a server.json; - is stdin")
    .option('--name <name>', 'its name in every client')
    .option('--at <version>', 'this version of the package or registry entry')
    .addOption(new Option('--via <kind>', 'where the registry has several ways to run it').choices(PACKAGE_KINDS))
    .addOption(recipientsOption())
    .option('--set <NAME=value>', 'a setting that it asks for; may be repeated', collect)
    .option(
      '--key <NAME>',
      'a secret variable or header, taken from the environment or asked for; may be repeated',
      collect,
    )
    .option('--keys-from <file>', 'NAME=value lines with what it asks for; - is stdin')
    .option('-e, --env <NAME=value>', 'a further variable; may be repeated', collect)
    .option('-H, --header <"Name: value">', 'a further request header; may be repeated', collect)
    .addOption(syncedOption())
    .option('--dry-run', 'only show what it needs and what would be written')
    .option('-y, --yes', 'run and write it without asking')
    .addOption(timeoutOption())
    .jsonOption()
    .showHelpAfterError("Put -- before the server's own arguments. Add --help for usage.")
    .action(async (server: string | undefined, args: string[], options: InstallOptions) => {
      const { from, name, at: version, via, key: keys = [], keysFrom, dryRun, timeout: timeoutMs } = options;
      if (keysFrom === '-' && [from, server].includes('-'))
        throw new UsageError('Only one of them can come from stdin.');
      const { context: base } = askingWithDiff(command);
      const inFile = keysFrom === undefined ? {} : parseDotenv(await readDocument(keysFrom));
      const exported = Object.entries(base.env).filter(([variable]) => keys.some((key) => isSameInput(key, variable)));
      const request = {
        ...(await sourceOf(server === undefined ? [] : [server, ...args], from)),
        ...variablesAndHeaders(options),
        ...{ name, version, via, keys, dryRun, timeoutMs },
        clients: options.clients?.split(/[\s,]+/).filter(Boolean),
        values: valuesOf(options.set),
        synced: options.includeSynced ? ('all' as const) : undefined,
      };
      const context = { ...base, askValues: askingAfter([...Object.entries(inFile), ...exported]) };
      const result = await install(context, request, 'user');
      const steps = { give: howToGive, undo: `\`${ownCommand('undo')}\` reverses it.` };
      command.show(result, (shown) => coloredDiff(installText(shown, indented, steps)), result.ok);
    });
}
