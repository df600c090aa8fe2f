import type { ClientRow } from '../../../src/operations/inventory/clients.ts';
import type { Inventory, OwnServerRow } from '../../../src/operations/inventory/inventory.ts';
import { act } from '../data/requests.ts';
import { useClicks } from '../data/use-clicks.ts';
import { complain } from '../ui/toasts.tsx';

interface Ticks {
  tickedFor(server: OwnServerRow): string[];
  tick(server: OwnServerRow, client: string, isTicked: boolean): void;
}

/** A tick shows at once and is saved in its turn, so that quick ticks build on each other. */
export function useTicks(inventory: Inventory, clients: readonly ClientRow[]): Ticks {
  const clicks = useClicks<string[]>(inventory, complain);
  const everyClient = clients.flatMap(({ id, installed }) => (installed ? id : []));
  const tickedFor = (server: OwnServerRow): string[] => clicks.shown(server.name, server.clients ?? everyClient);
  const tick = (server: OwnServerRow, client: string, isTicked: boolean): void => {
    const { name } = server;
    const others = tickedFor(server).filter((id) => id !== client);
    const ticked = isTicked ? [...others, client] : others;
    clicks.save([name], ticked, () =>
      act('save', { name, entry: { clients: ticked }, existing: 'update' }).then(() => true),
    );
  };
  return { tickedFor, tick };
}
