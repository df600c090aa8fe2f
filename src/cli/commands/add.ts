import { Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { saveServer } from '../../operations/inventory/save-server.ts';
import { saveText } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';
import { type LaunchOptions, launchFields } from '../entry-options.ts';
import { collect, recipientsOption } from '../options.ts';

interface AddOptions extends LaunchOptions {
  transport?: string;
  why?: string;
  notes?: string;
  clients?: string;
  supervise: boolean;
  entry?: string;
  update?: boolean;
  replace?: boolean;
}

function entryOf(argv: string[], options: AddOptions): JsonObject {
  const { transport, why, notes, clients, supervise } = options;
  const others = tryParseJson(options.entry ?? '{}');
  if (!isObject(others)) throw new UsageError('--entry takes a JSON object.');
  const { env, headers, cwd, ...launch } = launchFields(argv, options);
  const fields = {
    ...launch,
    transport,
    env,
    headers,
    cwd,
    why,
    notes,
    clients: clients?.split(/[\s,]+/).filter(Boolean),
    supervise: supervise ? undefined : false,
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return { ...Object.fromEntries(given), ...others };
}

export function define(command: CliCommand): void {
  command
    .description('add a server to the inventory, and its literal secrets to secrets.json')
    .examples(
      'add files -- npx -y @modelcontextprotocol/server-filesystem ~/work',
      `add tracker --url https://tracker.example.com/mcp --header 'Authorization: Bearer \${secret:TRACKER}'`,
      'add files --update --clients claude-code,codex --why "Work folder"',
    )
    .argument('<name>', 'its name in every client')
    .argument('[command...]', 'after --, the program and its arguments, or a name from the MCP registry')
    .option('--url <url>', "a remote server's address")
    .addOption(new Option('--transport <kind>', 'for a URL (default: http)').choices(['stdio', 'http', 'sse']))
    .option('-e, --env <NAME=value>', 'a variable; may be repeated', collect)
    .option('-H, --header <"Name: value">', 'a request header; may be repeated', collect)
    .option('--cwd <dir>', 'its working directory')
    .option('--why <text>', 'what it is for')
    .option('--notes <text>', 'anything else worth remembering')
    .addOption(recipientsOption())
    .option('--no-supervise', 'write it into clients without the relay')
    .option('--entry <json>', 'any other fields; with --update, null removes one')
    .addOption(new Option('--update', 'change the given fields of an existing entry').conflicts('replace'))
    .option('--replace', 'replace an existing entry whole')
    .jsonOption()
    .showHelpAfterError("Put -- before the server's own command. Add --help for usage.")
    .action(async (name: string, argv: string[], options: AddOptions) => {
      const existing = options.update ? 'update' : options.replace ? 'replace' : 'refuse';
      // Typing the command is the user's yes.
      const context = { ...command.context(), confirm: async () => 'yes' as const };
      command.show(await saveServer(context, { name, entry: entryOf(argv, options), existing }, 'user'), saveText);
    });
}
