import { diffChanges, summariseChanges } from '../../catalog/describe.ts';
import { changesOf, type ToolListing, withListing } from '../../catalog/pins.ts';
import { pinnedToolsOf } from '../../catalog/records.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { ToolDefinition } from '../../core/servers.ts';
import { count, oneLine } from '../../core/text.ts';
import { estimateTokens } from '../../core/tokens.ts';

interface ToolsCost {
  tools: number;
  tokens: number;
}

/** How two versions' tools differ. Redacted. */
export interface VersionComparison {
  /** Null where the present version could not be asked, and then every tool counts as added. */
  before: ToolsCost | null;
  after: ToolsCost;
  added: string[];
  changed: string[];
  removed: string[];
  /** Empty where the tools are the same. */
  summary: string;
  diff: string;
}

const costOf = (tools: readonly ToolDefinition[]): ToolsCost => ({
  tools: tools.length,
  tokens: tools.reduce((sum, tool) => sum + estimateTokens(tool), 0),
});

export function compareTools(
  before: readonly ToolDefinition[] | null,
  after: readonly ToolDefinition[],
  redactor: Redactor,
): VersionComparison {
  const listed = (tools: readonly ToolDefinition[]): ToolListing => ({
    tools: pinnedToolsOf(tools, redactor),
    package: null,
    view: '',
  });
  const who = { name: '', client: null, project: null };
  const changes = changesOf(withListing(withListing(undefined, listed(before ?? []), who), listed(after), who));
  return redactor.data({
    before: before && costOf(before),
    after: costOf(after),
    added: changes?.added.map(({ name }) => name) ?? [],
    changed: changes?.changed.map(({ after }) => after.name) ?? [],
    removed: changes?.removed ?? [],
    summary: changes ? summariseChanges(changes) : '',
    diff: changes ? diffChanges(changes) : '',
  });
}

export function comparisonLines({ before, after, summary }: VersionComparison): string[] {
  const told = ({ tools, tokens }: ToolsCost): string => `${count(tools, 'tool')}, about ${count(tokens, 'token')}`;
  if (!before) return [`It has ${told(after)}. The present version could not be asked for its own.`];
  if (summary === '') return [`Its tools are the same: ${told(after)}.`];
  const more = after.tokens - before.tokens;
  return [
    `Tools: ${oneLine(summary)}.`,
    `Before: ${told(before)}. After: ${told(after)} (${more < 0 ? '' : '+'}${more}).`,
  ];
}
