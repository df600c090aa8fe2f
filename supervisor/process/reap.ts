import { killContainer } from './container.ts';
import { readOrders } from './orders.ts';
import type { ProcessPlatform } from './platform.ts';
import { ProcessTree } from './tree.ts';

/** Waits for the relay's last line, and ends what that names. `leftAt` then gives the time when the relay went. */
export async function followOrders(
  lines: AsyncIterable<string>,
  platform: ProcessPlatform,
  leftAt: () => number,
): Promise<void> {
  let last = '';
  for await (const line of lines) last = line;
  const orders = readOrders(last);
  if (!orders) return;
  const { policy, container, deadline = leftAt() + policy.graceMs } = orders;
  const tree = new ProcessTree(orders.tree, platform);
  await tree.adoptPipeHolders();
  await tree.isGone(policy.stopDetached, deadline);
  await tree.terminate(policy);
  if (container) await killContainer(container, process.env);
}
