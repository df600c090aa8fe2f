import { readClients } from '../../clients/discover.ts';
import { isInstalled } from '../../clients/files.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import type { Context } from '../../servers/context.ts';
import { namesOf } from '../../servers/select.ts';
import { serversFor } from '../../sync/apply/apply.ts';
import { readLedger } from '../../sync/engine/ledger.ts';

export interface Pending {
  client: string;
  name: string;
  verb: 'add' | 'remove';
}

/**
 * The servers that clients lack, or still have, by the inventory. It compares names alone, so it is cheap to repeat;
 * only a preview of `apply` tells the rest.
 */
export function unapplied(context: Context): { pending: Pending[] } {
  const reading = readClients(context);
  const inventory = loadSettingsInForce(context).settings.servers;
  const { claims } = readLedger(context.stateDir).ledger;
  const pending: Pending[] = [];
  for (const client of reading.clients) {
    const { id, api } = client;
    const claimed = new Set(claims.flatMap(({ address, name }) => (address.client === id ? name : [])));
    const entries = reading.servers.filter((server) => server.client === id && server.scope === 'user');
    const ours = entries.filter(({ name, wrapper }) => claimed.has(name) || wrapper?.kind === 'inventory');
    // A client with an API is not called, so what we wrote to it stands for what it has.
    const present = api ? claimed : new Set(namesOf(entries));
    const removable = api ? claimed : new Set(namesOf(ours));
    const desired = serversFor(inventory, client);
    const isHere = api ? claimed.size > 0 : isInstalled(context, client);
    for (const [name, { clients }] of desired)
      if (!present.has(name) && (isHere || clients)) pending.push({ client: id, name, verb: 'add' });
    for (const name of removable) if (!desired.has(name)) pending.push({ client: id, name, verb: 'remove' });
  }
  return { pending };
}
