import { structuredPatch } from 'diff';
import { listFirst } from '../core/listing.ts';
import type { ToolDefinition } from '../core/servers.ts';
import { oneLine, printable, truncate } from '../core/text.ts';
import type { ServerEvent } from '../store/events.ts';
import type { ToolChanges } from './pins.ts';

const MAX_NAMED = 5;
const MAX_DIFF_LENGTH = 20_000;
/** Past this many differing lines, a line-by-line comparison takes long and tells little. */
const MAX_EDITS = 2000;

export function summariseChanges(changes: ToolChanges): string {
  const part = (verb: string, names: readonly string[]): string => {
    const short = names.map((name) => truncate(oneLine(name), 64));
    return names.length === 0 ? '' : `${verb} ${listFirst(short, MAX_NAMED)}`;
  };
  const version = changes.package && `${changes.package.before} is now ${changes.package.after}`;
  const changed = changes.changed.map(({ after }) => after.name);
  const added = changes.added.map(({ name }) => name);
  const parts = [version, part('changed', changed), part('added', added), part('removed', changes.removed)];
  return parts.filter(Boolean).join('; ');
}

function diffTool(before: ToolDefinition | undefined, after: ToolDefinition): string[] {
  const [old = '', current = ''] = [before, after].map((tool) => (tool ? `${JSON.stringify(tool, null, 2)}\n` : ''));
  const patch = structuredPatch('', '', old, current, '', '', { context: 2, maxEditLength: MAX_EDITS });
  return [`@@ ${oneLine(after.name)} @@`, ...(patch?.hunks.flatMap(({ lines }) => lines) ?? ['(rewritten)'])];
}

export function diffChanges({ package: version, changed, added, removed }: ToolChanges): string {
  const lines = [
    ...(version ? ['@@ package @@', `-${version.before}`, `+${version.after}`] : []),
    ...changed.flatMap(({ before, after }) => diffTool(before, after)),
    ...added.flatMap((tool) => diffTool(undefined, tool)),
    ...removed.flatMap((name) => [`@@ ${oneLine(name)} @@`, '-(removed)']),
  ];
  return truncate(printable(lines.join('\n')), MAX_DIFF_LENGTH);
}

export function changeEvent(changes: ToolChanges): ServerEvent {
  return { type: 'tools-changed', message: summariseChanges(changes), diff: diffChanges(changes) };
}
