import { UsageError } from '../../core/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { type CallResult, callTool } from '../../operations/catalog/call.ts';
import { OwnCopies } from '../../operations/catalog/own-copies.ts';
import { splitResult } from '../../views/catalog.ts';
import type { CliCommand } from '../command.ts';

/** Each word is a JSON object, or `key=value` where the value is JSON if it can be. */
function toolArguments(argv: readonly string[]): JsonObject {
  const entries = argv.flatMap((word): [string, unknown][] => {
    const whole = tryParseJson(word);
    if (isObject(whole)) return Object.entries(whole);
    const [, key, text = ''] = /^([^={]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined) throw new UsageError(`"${word}" is neither a JSON object nor key=value.`);
    const value = tryParseJson(text);
    return [[key, value === undefined || (typeof value === 'number' && String(value) !== text) ? text : value]];
  });
  return Object.fromEntries(entries);
}

function render(result: CallResult): string {
  const { text, others } = splitResult(result);
  return [text, ...others.map(({ type }) => `(${type}: add --json to see it)`)].join('\n');
}

export function define(command: CliCommand): void {
  command
    .description('call one tool through a supervised copy of its server')
    .examples('call files list_directory path=/srv', `call math add '{"a": 1, "b": 2}'`)
    .scopeOptions()
    .argument('<name>', 'the server')
    .argument('<tool>')
    .argument('[arguments...]', 'a JSON object, or key=value pairs')
    .jsonOption()
    .action(async (server: string, tool: string, argv: string[]) => {
      const context = command.context();
      const { client, project = context.caller.project } = command.scope();
      const request = { server, tool, arguments: toolArguments(argv) };
      const copies = new OwnCopies();
      try {
        const result = await callTool({ ...context, caller: { client, project } }, request, 'user', copies);
        command.show(result, render, !result.isError);
      } finally {
        await copies.close();
      }
    });
}
