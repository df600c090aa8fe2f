// The program that ends what is left of a server after its relay has gone. It acts once its input closes.
import { createInterface } from 'node:readline';
import { killContainer } from './container.ts';
import { readOrders } from './orders.ts';
import { processPlatform } from './platform.ts';
import { ProcessTree } from './tree.ts';

async function reap(): Promise<void> {
  let last = '';
  for await (const line of createInterface({ input: process.stdin })) last = line;
  const orders = readOrders(last);
  if (!orders) return;
  const { policy, container } = orders;
  const tree = new ProcessTree(orders.tree, processPlatform(process.platform));
  await tree.adoptPipeHolders();
  await tree.isGone(policy.stopDetached, orders.deadline ?? Date.now() - process.uptime() * 1000 + policy.graceMs);
  await tree.terminate(policy);
  if (container) await killContainer(container, process.env);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
void reap();
