import type { InventoryEntry } from '../core/settings.ts';

/** The options by which a user limits a server. */
export const LIMIT_FIELDS = [
  'enabled',
  'disabledIn',
  'exceptOwnIn',
  'clients',
  'projects',
  'byProject',
  'tools',
  'ownToolsIn',
  'pin',
  'trace',
  'share',
  'stopDetached',
  'supervise',
  'ownOptionsIn',
] as const satisfies (keyof InventoryEntry)[];

export type LimitField = (typeof LIMIT_FIELDS)[number];
