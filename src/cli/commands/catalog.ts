import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { foundToolsText, splitResult } from '../../views/catalog.ts';
import {
  type CommonOptions,
  contextOf,
  jsonOption,
  positiveInteger,
  show,
  withExamples,
  withSelector,
} from '../front.ts';

/** Each word is a JSON object, or `key=value` where the value is JSON if it can be. */
function toolArguments(words: readonly string[]): JsonObject {
  const entries = words.flatMap((word): [string, unknown][] => {
    const whole = tryParseJson(word);
    if (isObject(whole)) return Object.entries(whole);
    const [, key, text = ''] = /^([^={]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined) throw new UsageError(`"${word}" is neither a JSON object nor key=value.`);
    const value = tryParseJson(text);
    return [[key, value === undefined || (typeof value === 'number' && String(value) !== text) ? text : value]];
  });
  return Object.fromEntries(entries);
}

export function addCatalogCommands(program: Command): void {
  const tools = program
    .command('tools')
    .description('search the tools of all known servers')
    .argument('<query...>', 'words to look for')
    .option('--schemas', 'show input schemas too')
    .option('-n, --limit <count>', 'how many to show', positiveInteger, 10)
    .addOption(jsonOption())
    .action(async (words: string[], options: CommonOptions & { schemas?: boolean; limit: number }) => {
      const { findTools } = await import('../../operations/catalog/find-tools.ts');
      const found = await findTools(contextOf(tools), { ...options, query: words.join(' ') }, 'user');
      show(options, found, (shown) => foundToolsText(shown, (_label, text) => text));
    });
  withExamples(tools, 'tools read a file', 'tools create issue --schemas');

  const call = withSelector(
    program.command('call').description('call one tool through a supervised copy of its server'),
  )
    .argument('<name>', 'the server')
    .argument('<tool>')
    .argument('[arguments...]', 'a JSON object, or key=value pairs')
    .addOption(jsonOption())
    .action(async (server: string, tool: string, words: string[], options: CommonOptions) => {
      const { callTool } = await import('../../operations/catalog/call.ts');
      const { OwnCopies } = await import('../../operations/catalog/own-copies.ts');
      const context = contextOf(call);
      const caller = { client: options.client, project: options.project ?? context.caller.project };
      const copies = new OwnCopies();
      try {
        const result = await callTool(
          { ...context, caller },
          { server, tool, arguments: toolArguments(words) },
          'user',
          copies,
        );
        show(options, result, (shown) => {
          const { text, others } = splitResult(shown);
          return [text, ...others.map(({ type }) => `(${type}: add --json to see it)`)].join('\n');
        });
        if (result.isError) process.exitCode = 1;
      } finally {
        await copies.close();
      }
    });
  withExamples(call, 'call files list_directory path=/srv', `call math add '{"a": 1, "b": 2}'`);
}
