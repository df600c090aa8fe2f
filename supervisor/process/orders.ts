import type { StopPolicy } from '../../src/protocol/upstream.ts';
import type { Container } from './container.ts';
import type { TreeState } from './tree.ts';

/** What the reaper is to end, should the watchdog's input close. The last line that it was sent counts. */
export interface ReaperOrders {
  tree: TreeState;
  policy: StopPolicy;
  container?: Pick<Container, 'idFile' | 'kill'>;
  /** When the grace ends, in epoch milliseconds, if it has begun. */
  deadline?: number;
}

export const NOTHING_TO_DO = 'done\n';

/** The root comes first, where a shell can read it. */
export function writeOrders(orders: ReaperOrders): string {
  return `${orders.tree.root} ${JSON.stringify(orders)}\n`;
}

export function readOrders(line: string): ReaperOrders | undefined {
  return line.includes(' ') ? JSON.parse(line.slice(line.indexOf(' '))) : undefined;
}
