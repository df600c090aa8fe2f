import { mergeFields } from '../../../plugins/entries/merge.ts';
import { nested } from '../../../plugins/formats/values.ts';
import { entrySchema } from '../../config/schema.ts';
import { UsageError } from '../../core/errors.ts';
import { type JsonObject, tryParseJson } from '../../core/json.ts';
import { type EditRequest, editServer } from '../../operations/inventory/edit-server.ts';
import { editText } from '../../views/edit.ts';
import type { CliCommand } from '../command.ts';
import { askingWithDiff } from '../diff-question.ts';
import { type LaunchOptions, launchFields } from '../entry-options.ts';
import { collect } from '../options.ts';
import { coloredDiff } from '../output.ts';

interface EditOptions extends LaunchOptions, Pick<EditRequest, 'unset' | 'hide' | 'show' | 'all' | 'force'> {
  set?: string[];
  yes?: boolean;
}

/** The value is JSON, text, or a list with commas: whichever the option takes. An empty one removes the option. */
function optionOf(word: string): unknown {
  const [, path, text] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  if (path === undefined || text === undefined) throw new UsageError('Write each as --set OPTION=VALUE.');
  const withValue = (value: unknown): unknown => nested(path.split('.'), value);
  if (text === '' || text === 'null') return withValue(null);
  const readings = [tryParseJson(text) ?? text, text, text.split(',').map((item) => item.trim())].map(withValue);
  return readings.find((reading) => entrySchema.faultsOf(reading, []).length === 0) ?? readings[0];
}

function requestOf(name: string, argv: string[], options: EditOptions): EditRequest {
  const { set = [], unset, hide, show, all, force } = options;
  const launch = Object.entries(launchFields(argv, options)).filter(([, value]) => value !== undefined);
  if (launch.length === 0 && !(options.set ?? unset ?? hide ?? show))
    throw new UsageError('Say what to change, such as --env NAME=value, --hide TOOL, or a command after --.');
  const entry = set.map(optionOf).reduce(mergeFields, Object.fromEntries(launch)) as JsonObject;
  return { name, entry, unset, hide, show, all, force };
}

export function define(command: CliCommand): void {
  command
    .description('change any server where it lives, and have its running copies follow')
    .examples(
      'edit files -- npx -y @modelcontextprotocol/server-filesystem ~/notes',
      'edit db --env LOG_LEVEL=debug --unset PROXY --client cursor',
      'edit github --hide delete_repository --set lazy=false --yes',
    )
    .argument('<name>', 'a server in any client, or in the inventory')
    .argument('[command...]', 'after --, its new program and arguments')
    .option('-e, --env <NAME=value>', 'set a variable; may be repeated', collect)
    .option('-H, --header <"Name: value">', 'set a request header; may be repeated', collect)
    .option('--unset <name>', 'remove a variable or a header; may be repeated', collect)
    .option('--url <url>', "a remote server's new address")
    .option('--cwd <dir>', 'its working directory')
    .option('--hide <tool>', 'hide a tool; may be repeated', collect)
    .option('--show <tool>', 'show a hidden tool again; may be repeated', collect)
    .option('--set <OPTION=VALUE>', "set an entry's option, or with no value remove it; may be repeated", collect)
    .scopeOptions()
    .option('--all', 'give the command or URL also to copies that have different ones')
    .option('--force', 'restart a copy even while it holds a call')
    .option('--yes', 'do not ask')
    .jsonOption()
    .showHelpAfterError("Put -- before the server's own command. Add --help for usage.")
    .action(async (name: string, argv: string[], options: EditOptions) => {
      const { context, canAsk } = askingWithDiff(command);
      const result = await editServer(
        context,
        { ...requestOf(name, argv, options), ...command.scope() },
        options.yes ? 'user-has-agreed' : 'user',
      );
      const isDone = result.ok && (result.outcome === 'updated' || result.outcome === 'unchanged');
      command.show(result, (shown) => coloredDiff(editText(shown, canAsk)), isDone);
    });
}
