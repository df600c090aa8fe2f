import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { interleaved, mapValues } from '../support/measure.js';
import { launchAndList, npx, withPackages } from '../support/packages.js';
import { privateMib } from '../support/processes.js';
import { relayed } from '../support/product.js';
import { atMost, figures } from '../support/report.js';
import { BARE_SERVER } from '../support/scratch.js';

const PACKAGE = 'bare-server';
/** Long enough for a relay to have done what it puts off at launch, such as opening the event log. */
const SETTLE_MS = 3000;

async function launchOnce(user, command) {
  const start = performance.now();
  const client = await launchAndList(user, command);
  const ms = performance.now() - start;
  await sleep(SETTLE_MS);
  const mib = privateMib([client.pid]);
  await client.close();
  return { ms, mib };
}

export async function launch({ rounds = 15 }) {
  const commands = { 'bare server': BARE_SERVER, relay: await relayed(PACKAGE, npx(PACKAGE)) };
  const taken = await withPackages({ names: [PACKAGE], code: readFileSync(BARE_SERVER[1], 'utf8') }, (user) =>
    interleaved(rounds, commands, (command) => launchOnce(user, command)),
  );
  const line = (measure, field, unit) => {
    const values = mapValues(taken, (medians) => medians[field]);
    const ratio = values.relay / values['bare server'];
    return { measure, medians: figures(values, unit), ...atMost(1.5, 'a bare Node server', ratio) };
  };
  return [line('Launch to a cached `tools/list`', 'ms', 'ms'), line("An idle relay's private memory", 'mib', 'MiB')];
}
