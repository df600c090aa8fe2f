import { accepted } from '../../catalog/pins.ts';
import { saveRecord } from '../../catalog/records.ts';
import { askRelay } from '../../control/client.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { chosenRecords, type PinChange, pinChangeOf, pinChangesIn } from '../../servers/pins.ts';

export async function pinChanges(context: Context, selector: Partial<ServerSelector> = {}): Promise<PinChange[]> {
  return pinChangesIn(context, await loadServers(context), selector);
}

/** Accepts what was last seen of a server, and has its live relays show the tools that they were hiding. */
export async function acceptPins(context: Context, selector: ServerSelector): Promise<PinChange[]> {
  const known = await loadServers(context);
  const changes = chosenRecords(context, known, selector).flatMap((stored) => {
    const change = pinChangeOf(stored, known);
    if (change) saveRecord({ ...stored, record: accepted(stored.record) });
    return change ?? [];
  });
  if (changes.some(({ enforced }) => enforced)) {
    const relays = known.servers.flatMap((server) => (server.name === selector.name ? server.relays : []));
    await Promise.allSettled(relays.map(({ relay }) => askRelay(context, relay, 'reload', {})));
  }
  return changes;
}
