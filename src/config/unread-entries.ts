import { getNodeValue, type Node, parseTree } from 'jsonc-parser';
import { attempt } from '../core/attempt.ts';
import { isObject } from '../core/json.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { withoutBom } from '../core/text.ts';
import { readConfigText } from '../system/text-file.ts';
import { entrySchema } from './schema.ts';
import { configFile } from './settings.ts';
import { readConfigState } from './state.ts';

const membersOf = (node: Node | undefined): [string, Node][] =>
  (node?.type === 'object' ? (node.children ?? []) : []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[key.value, value]] : [],
  );

function soundFields(entry: unknown): InventoryEntry {
  const fields = Object.entries(isObject(entry) ? entry : {});
  return Object.fromEntries(fields.filter(([key, value]) => entrySchema.faultsOf({ [key]: value }, []).length === 0));
}

/**
 * The entries that a fault keeps out of force while no good config is known, as far as they can be read past it.
 * They are only for showing: a user who sees an empty inventory takes it for lost. Nothing may run from them.
 */
export function unreadEntries(stateDir: string): Record<string, InventoryEntry> {
  const { problem, limitsAreUnknown } = readConfigState(stateDir);
  if (problem === undefined) return {};
  const read = (): [string, InventoryEntry][] =>
    membersOf(parseTree(withoutBom(readConfigText(configFile(stateDir)) ?? '')))
      .flatMap(([section, value]) => (section === 'servers' ? membersOf(value) : []))
      .filter(([name]) => limitsAreUnknown(name))
      .map(([name, entry]) => [name, soundFields(getNodeValue(entry))]);
  const entries = new Map<string, InventoryEntry>();
  for (const [name, entry] of attempt(read) ?? []) entries.set(name, { ...entries.get(name), ...entry });
  return Object.fromEntries(entries);
}
