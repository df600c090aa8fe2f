import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { type ClientsReading, readClients } from '../../clients/discover.ts';
import { isInstalled } from '../../clients/files.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import type { Settings } from '../../core/settings.ts';
import type { Context } from '../../servers/context.ts';
import { serversFor } from '../../sync/apply/apply.ts';
import { type Ledger, readLedger } from '../../sync/engine/ledger.ts';

export interface Pending {
  client: string;
  name: string;
  verb: 'add' | 'remove';
}

interface Sources {
  inventory: Settings['servers'];
  reading: ClientsReading;
  ledger: Ledger;
}

function pendingIn(context: Context, client: ClientDescriptor, { inventory, reading, ledger }: Sources): Pending[] {
  const { id, api } = client;
  const claimed = new Set(ledger.claims.flatMap(({ address, name }) => (address.client === id ? name : [])));
  const entries = reading.servers.filter((server) => server.client === id && server.scope === 'user');
  const ours = entries.filter(({ name, wrapper }) => claimed.has(name) || wrapper?.kind === 'inventory');
  // A client with an API is not called, so what we wrote to it stands for what it has.
  const present = api ? claimed : new Set(entries.map(({ name }) => name));
  const removable = api ? claimed : new Set(ours.map(({ name }) => name));
  const desired = serversFor(inventory, client);
  const isHere = api ? claimed.size > 0 : isInstalled(context, client);
  return [
    ...[...desired]
      .filter(([name, { clients }]) => !present.has(name) && (isHere || clients))
      .map(([name]): Pending => ({ client: id, name, verb: 'add' })),
    ...[...removable]
      .filter((name) => !desired.has(name))
      .map((name): Pending => ({ client: id, name, verb: 'remove' })),
  ];
}

/**
 * The servers that clients lack, or still have, by the inventory. It compares names alone, so it is cheap to repeat;
 * only a preview of `apply` tells the rest.
 */
export function unapplied(context: Context): { pending: Pending[] } {
  const reading = readClients(context);
  const sources = {
    reading,
    inventory: loadSettingsInForce(context).settings.servers,
    ledger: readLedger(context.stateDir).ledger,
  };
  return { pending: reading.clients.flatMap((client) => pendingIn(context, client, sources)) };
}
