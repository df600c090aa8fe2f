import { InvalidArgumentError } from 'commander';
import { changeProjectSet, type SetRequest } from '../../operations/projects/change-set.ts';
import { projectSet } from '../../operations/projects/project-set.ts';
import { joinParagraphs } from '../../views/layout.ts';
import { projectSetText, setChangeText } from '../../views/projects.ts';
import type { CliCommand } from '../command.ts';
import { askingWithDiff } from '../diff-question.ts';
import { coloredDiff, table } from '../output.ts';

type ByServer = NonNullable<SetRequest['tools']>;

const names = (text: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...text.split(',').flatMap((name) => name.trim() || []),
];

/** A plugin's server has colons in its name, and no tool does. */
function toolsOfServer(text: string, earlier: ByServer = {}): ByServer {
  const [, server, tools] = /^(.+):([^:]+)$/.exec(text) ?? [];
  if (server === undefined || tools === undefined) throw new InvalidArgumentError('Write it as SERVER:TOOL,TOOL.');
  return { ...earlier, [server]: names(tools, Object.hasOwn(earlier, server) ? earlier[server] : []) };
}

export function define(command: CliCommand): void {
  command
    .description('show or choose the servers and tools that a folder gets, in every client')
    .examples(
      'projects',
      'projects --only github,db --hide github:delete_repository',
      'projects ~/work/shop --add files --tools "files:read_*,list_directory" --yes',
    )
    .argument('[folder]', 'by default the working directory; all below it is included')
    .option('--only <servers>', 'switch these on here, and all others off, later ones too', names)
    .option('--add <servers>', 'switch these on here', names)
    .option('--remove <servers>', 'switch these off here', names)
    .option('--tools <SERVER:TOOLS>', 'show only these of its tools here; may be repeated', toolsOfServer)
    .option('--hide <SERVER:TOOLS>', 'hide these tools here; may be repeated', toolsOfServer)
    .option('--show <SERVER:TOOLS>', 'show these tools here again; may be repeated', toolsOfServer)
    .option('--reset', 'drop the limits that this folder has')
    .option('--yes', 'do not ask')
    .jsonOption()
    .action(async (project: string | undefined, options: SetRequest & { yes?: boolean; json?: boolean }) => {
      const { yes, json: _json, ...change } = options;
      if (Object.keys(change).length === 0)
        return command.show(await projectSet(command.context(), { project }), (set) => projectSetText(set, table));
      const { context, canAsk } = askingWithDiff(command);
      const result = await changeProjectSet(context, { ...change, project }, yes ? 'user-has-agreed' : 'user');
      const isDone = result.ok && (result.outcome === 'updated' || result.outcome === 'unchanged');
      command.show(
        result,
        (shown) =>
          joinParagraphs(
            ...(canAsk ? [] : shown.files.map(({ diff }) => coloredDiff(diff))),
            setChangeText(shown, table, 'Add --yes to make this change.'),
          ),
        isDone,
      );
    });
}
