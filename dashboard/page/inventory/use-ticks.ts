import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import type { ClientRow } from '../../../src/operations/inventory/clients.ts';
import type { Inventory, OwnServerRow } from '../../../src/operations/inventory/inventory.ts';
import { act } from '../data/requests.ts';
import { complain } from '../ui/toasts.tsx';

interface Ticks {
  tickedFor(server: OwnServerRow): string[];
  tick(server: OwnServerRow, client: string, isTicked: boolean): void;
}

interface Unconfirmed {
  clients: string[];
  /** The reading that was on screen when the save ended. The next one holds the tick. */
  savedDuring?: Inventory;
}

/** A tick shows at once and is saved in its turn, so that quick ticks build on each other. */
export function useTicks(inventory: Inventory, clients: readonly ClientRow[]): Ticks {
  const [unconfirmed] = useState(() => new Map<string, Unconfirmed>());
  const [, redraw] = useState({});
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const onScreen = useRef(inventory);
  onScreen.current = inventory;

  const tickedFor = (server: OwnServerRow): string[] => {
    const { clients: ticked, savedDuring = inventory } = unconfirmed.get(server.name) ?? {};
    const everyClient = clients.flatMap(({ id, installed }) => (installed ? id : []));
    return (savedDuring === inventory ? ticked : undefined) ?? server.clients ?? everyClient;
  };
  const save = async (name: string, change: Unconfirmed): Promise<void> => {
    try {
      await act('save', { name, entry: { clients: change.clients }, existing: 'update' });
      change.savedDuring = onScreen.current;
    } catch (error) {
      unconfirmed.delete(name);
      complain(messageOf(error));
      redraw({});
    }
  };
  const tick = (server: OwnServerRow, client: string, isTicked: boolean): void => {
    const others = tickedFor(server).filter((id) => id !== client);
    const change = { clients: isTicked ? [...others, client] : others };
    unconfirmed.set(server.name, change);
    queue.current = queue.current.then(() => save(server.name, change));
    redraw({});
  };
  return { tickedFor, tick };
}
