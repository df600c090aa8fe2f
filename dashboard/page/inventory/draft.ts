import type { JsonObject } from '../../../src/core/json.ts';
import type { Transport } from '../../../src/core/servers.ts';
import type { OwnServerRow } from '../../../src/operations/inventory/inventory.ts';
import { linesOf } from '../format.ts';

/** A variable or a header. The page is never told a stored value, so an empty one stands for it. */
export interface Pair {
  name: string;
  value: string;
  isStored: boolean;
}

/** An inventory entry as the form holds it. */
export interface EntryDraft {
  transport: Transport;
  command: string;
  args: string;
  cwd: string;
  env: Pair[];
  url: string;
  headers: Pair[];
  why: string;
  notes: string;
  enabled: boolean;
  supervise: boolean;
}

export const storedPairs = (names: readonly string[] = []): Pair[] =>
  names.map((name) => ({ name, value: '', isStored: true }));

export function draftOf(server?: OwnServerRow): EntryDraft {
  return {
    transport: server?.transport ?? 'stdio',
    command: server?.command ?? '',
    args: server?.args.join('\n') ?? '',
    cwd: server?.cwd ?? '',
    env: storedPairs(server?.envNames),
    url: server?.url ?? '',
    headers: storedPairs(server?.headerNames),
    why: server?.why ?? '',
    notes: server?.notes ?? '',
    enabled: server?.enabled ?? true,
    supervise: server?.supervise ?? true,
  };
}

export function pairChanges(before: readonly Pair[], after: readonly Pair[]): JsonObject | undefined {
  const removed = before
    .filter(({ name }) => !after.some((pair) => pair.name === name))
    .map(({ name }) => [name, null]);
  const typed = after.filter(({ name, value, isStored }) => (isStored ? value : name.trim()) !== '');
  const changes = [...removed, ...typed.map(({ name, value }) => [name.trim(), value])];
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** Only what the user changed, so that neither a mask nor a stale value is ever sent over a stored one. */
export function changesOf(before: EntryDraft, after: EntryDraft): JsonObject {
  const changed = <Value>(field: keyof EntryDraft, value: Value): Value | undefined =>
    before[field] === after[field] ? undefined : value;
  const text = (field: 'command' | 'cwd' | 'url' | 'why' | 'notes'): string | null | undefined =>
    changed(field, after[field].trim() || null);
  const args = linesOf(after.args);
  const launch =
    after.transport === 'stdio'
      ? {
          command: text('command'),
          args: changed('args', args.length > 0 ? args : null),
          cwd: text('cwd'),
          env: pairChanges(before.env, after.env),
        }
      : {
          url: text('url'),
          transport: changed('transport', after.transport),
          headers: pairChanges(before.headers, after.headers),
        };
  return {
    ...launch,
    why: text('why'),
    notes: text('notes'),
    enabled: changed('enabled', after.enabled ? null : false),
    supervise: changed('supervise', after.supervise ? null : false),
  };
}
