import { interleaved } from '../support/measure.js';
import { echo, withPaths } from '../support/paths.js';
import { atLeast, figures } from '../support/report.js';

const IN_FLIGHT = 32;
const ROUND_MS = 500;
const WARM_UP_ROUNDS = 2;

async function callsPerSecond(client) {
  const start = performance.now();
  let calls = 0;
  const keepCalling = async () => {
    for (; performance.now() - start < ROUND_MS; calls++) await echo(client);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, keepCalling));
  return (calls * 1000) / (performance.now() - start);
}

export async function throughput({ rounds = 11 }) {
  const rates = await withPaths(async (clients) => {
    await interleaved(WARM_UP_ROUNDS, clients, callsPerSecond);
    return interleaved(rounds, clients, callsPerSecond);
  });
  const measure = `Calls a second, ${IN_FLIGHT} in flight`;
  return [{ measure, medians: figures(rates, ''), ...atLeast(0.7, 'the byte pipe', rates.relay / rates['byte pipe']) }];
}
