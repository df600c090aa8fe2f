import { readFileSync } from 'node:fs';
import { isParked } from '../../tests/support/parked.js';
import { interleaved, until } from '../support/measure.js';
import { launchAndList, npx, withPackages } from '../support/packages.js';
import { treeOf } from '../support/processes.js';
import { relayed } from '../support/product.js';
import { figures, withoutTarget } from '../support/report.js';
import { BARE_SERVER } from '../support/scratch.js';

const PACKAGE = 'bare-server';

async function bareLaunch(user) {
  const start = performance.now();
  const client = await launchAndList(user, BARE_SERVER);
  const ms = performance.now() - start;
  await client.close();
  return ms;
}

async function firstAnswer(client) {
  if (!isParked(client.pid)) throw new Error('A parked relay woke by itself.');
  const start = performance.now();
  await client.listTools();
  const ms = performance.now() - start;
  if (treeOf([client.pid]).length > 1) throw new Error('The relay started its server for the list.');
  await client.close();
  return ms;
}

export async function wake({ rounds = 15 }) {
  const ms = await withPackages({ names: [PACKAGE], code: readFileSync(BARE_SERVER[1], 'utf8') }, async (user) => {
    // One for each round, so that they all wait to park at once.
    const relays = [];
    while (relays.length < rounds) relays.push(await launchAndList(user, await relayed(PACKAGE, npx(PACKAGE))));
    await until('every relay has parked', () => relays.every(({ pid }) => isParked(pid)));
    const subjects = { 'bare server': () => bareLaunch(user), 'parked relay': () => firstAnswer(relays.pop()) };
    return interleaved(rounds, subjects, (measure) => measure());
  });
  const measure = "A parked relay's cached `tools/list`, to a bare server's launch";
  return [{ measure, medians: figures(ms, 'ms'), ...withoutTarget(ms['parked relay'] / ms['bare server']) }];
}
