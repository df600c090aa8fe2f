import { stringAt } from '../../src/core/json.ts';
import { tools } from '../../tools/index.ts';
import { declarationOf } from '../../tools/server/dispatch.ts';
import { prompts } from '../../tools/server/prompts.ts';
import type { Tool } from '../../tools/shared/tool.ts';
import { code, codes, GENERATED, page, plain, table } from './markdown.ts';
import { nameOf, propertiesOf, typeOf } from './schema.ts';

const INTRODUCTION = `\`mcp-manager serve\` offers these tools. A failure is an \`isError\` result. The descriptions below are terse because a model reads them in every turn.
\`client\` and \`project\` [choose among servers of one name](supervision.md#one-name-several-servers).
A tool that would run new code [asks the user](../internals/security.md#what-needs-your-consent).
In \`structuredContent\`, null fields are left out and long lists are cut.`;

function section(tool: Tool): string {
  const { inputSchema } = declarationOf(tool);
  const rows = propertiesOf(inputSchema).map(([name, schema]) => [
    nameOf(name, inputSchema),
    typeOf(schema),
    plain(stringAt(schema, 'description') ?? ''),
  ]);
  const hints = Object.entries(tool.annotations).flatMap(([hint, isSet]) => (isSet ? hint : []));
  return [
    `## ${tool.name}`,
    plain(tool.description),
    `Hints that are true: ${codes(hints) || 'none'}.`,
    table(['Argument', 'Type', 'Notes'], rows),
  ].join('\n\n');
}

export function renderToolsPage(): string {
  const promptRows = prompts.map(({ name, description, arguments: given }) => [
    code(name),
    codes(given.map((each) => each.name)),
    description,
  ]);
  return page(
    '# MCP tools',
    GENERATED,
    INTRODUCTION,
    ...tools.map(section),
    '## Prompts',
    'Clients show these as slash commands.',
    table(['Prompt', 'Arguments', 'Does'], promptRows),
  );
}
