import { firstOf } from '../../core/listing.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { count, oneLine, truncate } from '../../core/text.ts';
import type { Metadata } from '../../inspect/lookup/metadata.ts';
import { launchLines } from '../../inventory/entries.ts';
import { isProblem, type Plan } from '../../sync/engine/plan.ts';
import type { InstallTrial } from './trial.ts';

const MAX_TOOLS = 30;

/** `stored` are the secrets that it would get without the user typing them. */
export function runQuestion(
  name: string,
  entry: InventoryEntry,
  stored: readonly string[],
  metadata?: Metadata,
): string {
  const facts = {
    from: metadata && `${metadata.name} ${metadata.version ?? ''} (${metadata.source})`,
    deprecated: metadata?.deprecated,
    'install scripts': metadata?.installScripts?.join(', '),
    'gets your stored secret': stored.join(', '),
  };
  const effect = entry.command
    ? 'Its code is downloaded and runs as you, with your files and the network.'
    : 'It is asked for its tools, and is sent its keys.';
  return [
    `A new MCP server, ${JSON.stringify(name)}:`,
    ...Object.entries(facts).flatMap(([label, value]) => (value ? `  ${label}: ${truncate(oneLine(value), 300)}` : [])),
    ...launchLines(entry),
    `${effect} No client changes yet.`,
    'Try it?',
  ].join('\n');
}

export function writeQuestion(name: string, { report, needsLogin }: InstallTrial, { files, notices }: Plan): string {
  const { tools, tokens } = report;
  const listed = firstOf(
    tools.map((tool) => `${tool.name} (${tool.tokens})`),
    MAX_TOOLS,
  ).join(', ');
  const clients = [...new Set(files.flatMap(({ client }) => client ?? []))];
  const cost = needsLogin ? '' : ` (${count(tools.length, 'tool')}, about ${tokens} tokens)`;
  return [
    needsLogin
      ? 'It answers, and lists its tools after a login.'
      : `It starts. Its tools, with their tokens: ${listed || 'none'}.`,
    ...notices.filter(isProblem).map(({ client, message }) => oneLine(`Left out: ${client ?? ''}. ${message}`)),
    ...files.map(({ diff }) => `\n${diff.trimEnd()}`),
    `\nInstall ${JSON.stringify(name)}${cost} into ${clients.join(', ') || 'the inventory alone'}?`,
  ].join('\n');
}
