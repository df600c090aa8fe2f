// The program that a watchdog starts to end what is left of a server, after its relay has gone.
import { createInterface } from 'node:readline';
import { processPlatform } from './platform.ts';
import { followOrders } from './reap.ts';

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
void followOrders(
  createInterface({ input: process.stdin }),
  processPlatform(process.platform),
  () => Date.now() - process.uptime() * 1000,
);
