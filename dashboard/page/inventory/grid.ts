import type { ClientRow } from '../../../src/operations/inventory/clients.ts';
import type { ClientServerRow, Inventory, OwnServerRow } from '../../../src/operations/inventory/inventory.ts';

export interface GridRow {
  name: string;
  /** Its entry in our inventory, without which it has no ticks. */
  own?: OwnServerRow;
  copies: ClientServerRow[];
  /** The fields in which its copies differ. */
  drift: string[];
}

/** The inventory's servers first, then those that only clients have. */
export function rowsOf({ own, servers, drift }: Inventory): GridRow[] {
  const rows = new Map<string, GridRow>(
    own.map((entry) => [entry.name, { name: entry.name, own: entry, copies: [], drift: [] }]),
  );
  for (const copy of servers.filter(({ isManager }) => !isManager)) {
    const row = rows.get(copy.name) ?? { name: copy.name, copies: [], drift: [] };
    row.copies.push(copy);
    rows.set(copy.name, row);
  }
  for (const { name, fields } of drift) rows.get(name)?.drift.push(...fields);
  return [...rows.values()].sort((a, b) => Number(!a.own) - Number(!b.own) || a.name.localeCompare(b.name));
}

/** The clients that are installed, hold a server, or are named by one. */
export function columnsOf({ own, servers }: Inventory, clients: readonly ClientRow[]): ClientRow[] {
  const used = new Set([...servers.map(({ client }) => client), ...own.flatMap((entry) => entry.clients ?? [])]);
  return clients.filter(({ id, installed }) => installed || used.has(id));
}

export function launchText({ own, copies: [copy] }: GridRow): string {
  const { url, command, args = [] } = own ?? copy ?? {};
  return url ?? [command, ...args].join(' ');
}
