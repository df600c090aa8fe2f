import type { Command } from 'commander';
import { findTools } from '../../operations/catalog/find-tools.ts';
import { foundToolsText } from '../../views/catalog.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, positiveInteger } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(command, 'search the tools of all known servers', 'tools read a file', 'tools create issue --schemas');
  command
    .argument('<query...>', 'words to look for')
    .option('--schemas', 'show input schemas too')
    .option('-n, --limit <count>', 'how many to show', positiveInteger, 10)
    .addOption(jsonOption())
    .action(async (words: string[], options: CommonOptions & { schemas?: boolean; limit: number }) => {
      const found = await findTools(contextOf(command), { ...options, query: words.join(' ') }, 'user');
      show(options, found, (shown) => foundToolsText(shown, (_label, text) => text));
    });
}
