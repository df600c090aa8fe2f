import { findTools } from '../../operations/catalog/find-tools.ts';
import { foundToolsText } from '../../views/catalog.ts';
import type { CliCommand } from '../command.ts';
import { positiveInteger } from '../options.ts';

export function define(command: CliCommand): void {
  command
    .description('search the tools of all known servers')
    .examples('tools read a file', 'tools create issue --schemas')
    .argument('<query...>', 'words to look for')
    .option('--schemas', 'show input schemas too')
    .option('-n, --limit <count>', 'how many to show', positiveInteger, 10)
    .jsonOption()
    .action(async (words: string[], options: { schemas?: boolean; limit: number }) => {
      const found = await findTools(command.context(), { ...options, query: words.join(' ') }, 'user');
      command.show(found, (shown) => foundToolsText(shown, (_label, text) => text));
    });
}
