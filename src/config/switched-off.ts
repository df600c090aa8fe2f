import { parseDefinition } from '../core/definition.ts';
import type { InventoryEntry } from '../core/settings.ts';

/**
 * Whether our config switches a client's relay off. The `enabled` of an entry with a command or URL is about that
 * definition alone: a client may have a server of its own under the same name.
 */
export function isSwitchedOff(
  entry: InventoryEntry | undefined,
  client: string | null,
  runsInventory: boolean,
): boolean {
  if (entry?.enabled === false && (runsInventory || !parseDefinition(entry))) return true;
  return client !== null && entry?.disabledIn?.includes(client) === true;
}
