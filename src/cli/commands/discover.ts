import { statSync } from 'node:fs';
import { Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { readNames } from '../../inspect/list-file.ts';
import {
  type Findings,
  lookUpConfigured,
  lookUpPackages,
  searchServers,
  USUAL_SEARCH_LIMIT,
} from '../../operations/packages/discover-packages.ts';
import type { Context } from '../../servers/context.ts';
import { findingsText } from '../../views/packages.ts';
import type { CliCommand } from '../command.ts';
import { positiveInteger } from '../options.ts';

interface DiscoverOptions {
  file?: string;
  search?: string;
  limit?: number;
}

/** A file's name is not sent to the registry as if it were a package's. */
const isListFile = (word: string): boolean =>
  /\.(?:txt|list|md|json)$/i.test(word) && statSync(word, { throwIfNoEntry: false })?.isFile() === true;

function find(context: Context, words: string[], { file, search, limit }: DiscoverOptions): Promise<Findings> {
  if (search !== undefined) {
    if (words.length > 0)
      throw new UsageError('Give either names or --search. Put a search of several words in quotes.');
    return searchServers(context, search, limit);
  }
  if (limit !== undefined) throw new UsageError('--limit goes with --search.');
  if (words.length === 0 && file === undefined) return lookUpConfigured(context);
  const names = words.flatMap((word) => (isListFile(word) ? readNames(word) : word));
  return lookUpPackages(context, [...names, ...(file === undefined ? [] : readNames(file))]);
}

export function define(command: CliCommand): void {
  command
    .description('look up servers by their metadata alone; nothing is downloaded or run')
    .examples(
      'discover',
      'discover @modelcontextprotocol/server-memory https://github.com/modelcontextprotocol/servers',
      'discover --file candidates.txt',
      'discover --search postgres',
    )
    .argument('[names...]', 'npm names, GitHub URLs or MCP registry names (default: the packages in your configs)')
    .option('--file <file>', 'read the names from a file, one a line')
    .addOption(new Option('--search <text>', 'search the official MCP registry by name').conflicts('file'))
    .option('--limit <count>', `the most results of a search (default: ${USUAL_SEARCH_LIMIT})`, positiveInteger)
    .jsonOption()
    .action(async (words: string[], options: DiscoverOptions) => {
      const findings = await find(command.context(), words, options);
      command.show(findings, findingsText, findings.ok);
    });
}
