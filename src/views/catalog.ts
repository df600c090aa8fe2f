import { type JsonObject, stringAt } from '../core/json.ts';
import { count, oneLine } from '../core/text.ts';
import type { CallResult } from '../operations/catalog/call.ts';
import type { FoundTools } from '../operations/catalog/find-tools.ts';
import { joinLines, type Quote } from './layout.ts';

export function foundToolsText({ tools, matches, unlisted }: FoundTools, quote: Quote): string {
  const lines = tools.flatMap(({ server, name, description, callable, inputSchema }) => [
    oneLine(`${server} ${name}${callable ? '' : ' (not callable from here)'}: ${description}`),
    ...(inputSchema === undefined ? [] : [`  ${JSON.stringify(inputSchema)}`]),
  ]);
  return joinLines(
    matches === 0
      ? 'No tool matches.'
      : `${count(matches, 'tool')} found${matches > tools.length ? `; the best ${tools.length} are shown` : ''}.`,
    lines.length > 0 && quote('Server, tool and description', lines.join('\n')),
    unlisted.length > 0 &&
      oneLine(`Not searched, as their tools have never been listed: ${unlisted.join(', ')}. A probe lists them.`),
  );
}

/** A result's text, and apart from it the blocks that are none. */
export function splitResult({ content, structuredContent }: CallResult): { text: string; others: JsonObject[] } {
  const texts = content.flatMap((block) => (block.type === 'text' ? (stringAt(block, 'text') ?? '') : []));
  if (texts.length === 0 && structuredContent !== undefined) texts.push(JSON.stringify(structuredContent));
  return { text: texts.join('\n'), others: content.filter(({ type }) => type !== 'text') };
}
